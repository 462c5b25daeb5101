"""The engine's arrays in one .npz file, whose members each carry a CRC-32."""

import os
import zipfile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from streamssl.storage.folder import replacing

Arrays = dict[str, NDArray[Any]]
MANIFEST = "__manifest__"


class DamagedSnapshotError(ValueError):
    """The file is not what was written."""


class Origin(Struct, frozen=True):
    """The moment at which a snapshot was taken."""

    store_id: str
    seq: int
    mark: str | None  # the mark in Redis, if Redis then held all that the engine had published


def write_snapshot(path: Path, origin: Origin, arrays: Arrays) -> None:
    """Replace the snapshot. A crash leaves the old one or the new one."""
    manifest = np.frombuffer(msgspec.json.encode((origin, list(arrays))), np.uint8)
    with (
        replacing(path) as partial,
        partial.open("wb") as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        for name, array in (arrays | {MANIFEST: manifest}).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
            # Otherwise the store's next commit may wait for the whole file to reach the disk.
            os.fsync(file.fileno())


def read_snapshot(path: Path) -> tuple[Origin, Arrays]:
    """Check every byte before any is used: a corrupt index would crash the process."""
    with path.open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            if archive.zip is None or (member := archive.zip.testzip()):
                raise ValueError(f"wrong checksum in {member}")
            manifest = archive[MANIFEST].tobytes()
            origin, names = msgspec.json.decode(manifest, type=tuple[Origin, list[str]])
            return origin, {name: archive[name] for name in names}
        except MemoryError:
            raise
        except Exception as error:  # zipfile meets a flipped bit with a dozen kinds of error
            raise DamagedSnapshotError(str(error)) from error
