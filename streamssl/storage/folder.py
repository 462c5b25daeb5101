"""The data folder's layout, its lock and its backup."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from streamssl.storage.store import StoreError

STORE = "store.sqlite"
SNAPSHOT = "snapshot.npz"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder, which is made if need be. The lock ends with the process."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(timeout=0)
    except Timeout:
        raise StoreError(
            f"another daemon is using {folder}: stop it, or choose another --data-dir"
        ) from None
    with lock:
        yield


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, whose file then becomes `path` in one durable step."""
    partial = path.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    try:
        yield partial
        _sync(partial)
        partial.replace(path)
        _sync(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def back_up(folder: Path, target: Path) -> None:
    """Make `target` a data folder that holds this moment of `folder`, which may be in use."""
    if not (folder / STORE).is_file():
        raise StoreError(f"there is no store in {folder}: name the daemon's folder with --data-dir")
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(target.iterdir()):
        raise StoreError(f"{target} is not empty: choose a new folder")
    # The snapshot goes first, because a store can bring an older snapshot up to date.
    with suppress(FileNotFoundError), replacing(target / SNAPSHOT) as partial:
        shutil.copyfile(folder / SNAPSHOT, partial)
    try:
        with replacing(target / STORE) as partial, closing(sqlite3.connect(folder / STORE)) as db:
            db.execute("VACUUM INTO ?", (str(partial),))
    except sqlite3.DatabaseError as error:
        raise StoreError(f"cannot copy {folder / STORE} to {target}: {error}") from error


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
