from contextlib import suppress

import numpy as np
import pytest

from streamssl.storage.snapshots import DamagedSnapshotError, Origin, read_snapshot, write_snapshot

ORIGIN = Origin("store", 7, None)
ARRAYS = {"a/scores": np.arange(12, dtype=np.float32).reshape(3, 4), "count": np.array(3)}


@pytest.fixture
def path(tmp_path):
    write_snapshot(tmp_path / "snapshot.npz", ORIGIN, ARRAYS)
    return tmp_path / "snapshot.npz"


def assert_intact(path):
    origin, arrays = read_snapshot(path)
    assert origin == ORIGIN
    assert arrays.keys() == ARRAYS.keys()
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)


def test_a_snapshot_reads_back(path):
    assert_intact(path)


def test_no_flipped_bit_changes_what_is_read(path):
    sound = path.read_bytes()
    for index, byte in enumerate(sound):
        path.write_bytes(sound[:index] + bytes([byte ^ 1 << index % 8]) + sound[index + 1 :])
        # A zip file has bytes that nothing reads, such as dates.
        with suppress(DamagedSnapshotError):
            assert_intact(path)


def test_every_truncation_is_detected(path):
    sound = path.read_bytes()
    for length in range(0, len(sound), 7):
        path.write_bytes(sound[:length])
        with pytest.raises(DamagedSnapshotError):
            read_snapshot(path)


def test_objects_are_never_pickled_and_a_failed_write_keeps_the_old_snapshot(path):
    with pytest.raises(ValueError, match="allow_pickle"):
        write_snapshot(path, ORIGIN, {"objects": np.array([{}])})
    assert list(path.parent.iterdir()) == [path]
    assert_intact(path)
