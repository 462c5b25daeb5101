"""The data folder is damaged, old, new, or opened with other settings."""

import shutil

import pytest
from click.testing import CliRunner

from streamssl.cli import main
from streamssl.service.errors import FatalError
from streamssl.settings import Settings
from streamssl.storage.folder import SNAPSHOT


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 4
    path.write_bytes(content)


def test_a_bad_snapshot_is_rebuilt_from_the_store(stream, start, tmp_path):
    snapshot = tmp_path / "data" / SNAPSHOT
    stream.churn(200)
    start().settle_and_stop(stream)
    damages = [
        (snapshot.unlink, "there is no snapshot"),
        (lambda: snapshot.write_bytes(snapshot.read_bytes()[:-100]), "snapshot is unusable"),
        (lambda: flip_a_bit(snapshot), "snapshot is unusable"),
    ]
    for damage, notice in damages:
        damage()
        daemon = start().ready()
        daemon.settle_and_stop(stream)
        assert daemon.noticed(notice)
        assert daemon.stats.consumed == 0
        stream.check(daemon.folder)


def test_other_settings_rebuild_from_the_store_unless_they_would_drop_facts(stream, start):
    stream.churn(200)
    start().settle_and_stop(stream)
    with pytest.raises(FatalError, match="these settings cannot take"):
        start(Settings(method="mincut")).ended.result(60)  # there are three classes

    settings = Settings(encoder="words", neighbours=8)
    daemon = start(settings).ready()
    daemon.settle_and_stop(stream)
    assert daemon.noticed("the settings of 'default' have changed")
    assert daemon.stats.consumed == 0
    stream.check(daemon.folder, settings=settings)
    assert stream.accuracy() > 0.9


@pytest.mark.parametrize("folder", ["backup", "new-volume"])
def test_a_store_behind_the_group_rewinds_and_brings_no_deleted_key_back(
    stream, start, tmp_path, folder, kafka, connections
):
    stream.churn(1500)
    daemon = start(snapshot_interval=0.2)
    daemon.wait(lambda: stream.has_arrived() and daemon.stats.snapshots)
    arguments = ["backup", "--data-dir", str(daemon.folder), str(tmp_path / "backup")]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    backed_up = daemon.stats.consumed
    stream.add(1500)
    deleted = stream.unlabelled()[:100]
    daemon.wait(stream.has_arrived)
    stream.delete(deleted)
    daemon.settle_and_stop(stream)
    shutil.rmtree(daemon.folder)
    seen = {(m.partition(), m.offset()) for m in kafka.read(connections.topic("changes"))}

    restored = start(folder=folder).ready()
    restored.settle_and_stop(stream)
    assert restored.noticed("so it rewinds")
    assert not restored.noticed("Rebuilding")
    assert restored.stats.consumed == daemon.stats.consumed - backed_up * (folder == "backup")
    stream.check(restored.folder)
    changes = kafka.read(connections.topic("changes"))
    since = [m for m in changes if (m.partition(), m.offset()) not in seen]
    assert not [m for m in since if m.key().decode() in deleted or not m.value()]
