"""What users sent, and how far the daemon has read, in one SQLite file."""

import sqlite3
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from streamssl.messages import Deletion, Document, Label, Message, Retraction

FORMAT = 1
ROWS = 1000  # read or written by one statement

# A marker (a deletion or a retraction) removes its fact, but a later fact leaves the marker
# alone: an engine restored from an older snapshot has to see both.
KINDS: dict[type, int] = {Document: 0, Label: 1, Deletion: 2, Retraction: 3}
DOCUMENT, LABEL, DELETION, RETRACTION = KINDS.values()
REMOVES = {DELETION: DOCUMENT, RETRACTION: LABEL}

SCHEMA = f"""
CREATE TABLE facts (
    seq INTEGER PRIMARY KEY,
    collection TEXT NOT NULL,
    id TEXT NOT NULL,
    kind INTEGER NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (kind, collection, id)
);
CREATE TABLE progress (body BLOB NOT NULL);
PRAGMA user_version = {FORMAT};
"""

encode_fact = msgspec.msgpack.Encoder().encode
decode_fact: Callable[[bytes], Any] = msgspec.msgpack.Decoder(Message).decode


class StoreError(OSError):
    """The data folder cannot be used. The text says why."""


class Progress(Struct, kw_only=True):
    """The daemon's place in its work. It is saved in the same transaction as the facts."""

    store_id: str
    seq: int = 0  # of the latest fact
    pruned: int = 0  # markers up to this one are gone, so an older snapshot is of no use
    offsets: dict[tuple[str, int], int] = {}  # the next to read in each partition
    topic_ids: dict[str, str] = {}
    strikes: dict[tuple[str, int, int], int] = {}  # records that the daemon may have died on
    running: bool = False  # still true at a start: the last stop was not clean
    published: int = 0  # calls that Redis is known to have taken
    announce_all: bool = False  # Redis lost data, so it cannot say which results are news
    changelog_id: str | None = None  # set once the folder belongs to a group of workers
    seeding: bool = False  # a lone daemon's facts are being copied to the changelog
    checkpoints: dict[int, int] = {}  # shard: the last changelog offset that the facts reflect


class Store:
    """The latest document and the latest label message of each id. One thread uses it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._erased = True  # the write-ahead log may hold text that has been deleted
        with self._errors():
            self._db = sqlite3.connect(path, isolation_level=None, timeout=0)
            self._prepare()
            (body,) = self._db.execute("SELECT body FROM progress").fetchone()
        self.progress = msgspec.msgpack.decode(body, type=Progress)

    def _prepare(self) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise StoreError(
                f"{self.path} has format {version}, and this streamssl reads up to {FORMAT}: "
                "upgrade streamssl"
            )
        self._db.executescript("""
            PRAGMA auto_vacuum = INCREMENTAL;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            PRAGMA secure_delete = ON;
            PRAGMA cache_size = -32000;
            PRAGMA wal_autocheckpoint = 4000;
        """)
        if version == 0:
            first = msgspec.msgpack.encode(Progress(store_id=uuid.uuid4().hex))
            self._db.executescript("BEGIN;" + SCHEMA)
            self._db.execute("INSERT INTO progress VALUES (?)", (first,))
            self._db.commit()

    def write(self, facts: Sequence[Message] = ()) -> None:
        """Put the facts and `progress` on disk: all of them, or none."""
        rows = [
            (seq, fact.collection, fact.id, KINDS[type(fact)], encode_fact(fact))
            for seq, fact in enumerate(facts, self.progress.seq + 1)
        ]
        removals = [(REMOVES[kind], *key, seq) for seq, *key, kind, _ in rows if kind in REMOVES]
        self.progress.seq += len(rows)
        self._erased |= bool(removals)
        with self._errors(), self._db:
            self._db.execute("BEGIN")
            # One statement for many rows: executemany would give up the GIL at each of them.
            for start in range(0, len(rows), ROWS):
                chunk = rows[start : start + ROWS]
                self._db.execute(
                    "INSERT OR REPLACE INTO facts VALUES " + ",".join(["(?,?,?,?,?)"] * len(chunk)),
                    [value for row in chunk for value in row],
                )
            self._db.executemany(
                "DELETE FROM facts WHERE kind = ? AND collection = ? AND id = ? AND seq < ?",
                removals,
            )
            self._db.execute(
                "UPDATE progress SET body = ?", (msgspec.msgpack.encode(self.progress),)
            )

    def since(self, seq: int) -> Iterator[list[Message]]:
        """The facts and markers after `seq`, in order, a batch at a time."""
        query = f"SELECT seq, body FROM facts WHERE seq > ? ORDER BY seq LIMIT {ROWS}"
        while rows := self._select(query, seq):
            seq = rows[-1][0]
            yield [decode_fact(body) for _, body in rows]

    def keys(self, kind: int) -> list[tuple[str, str]]:
        """The collection and id of every row of one kind."""
        return self._select("SELECT collection, id FROM facts WHERE kind = ?", kind)

    def fact(self, kind: int, collection: str, id: str) -> Any:
        query = "SELECT body FROM facts WHERE kind = ? AND collection = ? AND id = ?"
        rows = self._select(query, kind, collection, id)
        return decode_fact(rows[0][0]) if rows else None

    def document(self, collection: str, id: str) -> Document | None:
        document: Document | None = self.fact(DOCUMENT, collection, id)
        return document

    def label(self, collection: str, id: str) -> Label | None:
        label: Label | None = self.fact(LABEL, collection, id)
        return label

    def labels(self, collection: str) -> list[Label]:
        query = "SELECT body FROM facts WHERE kind = ? AND collection = ? ORDER BY seq"
        return [decode_fact(body) for (body,) in self._select(query, LABEL, collection)]

    def prune(self, seq: int) -> None:
        """Drop the markers up to `seq`, once they are both published and in a snapshot."""
        # The note goes first, so that a crash cannot leave an old snapshot looking usable.
        self.progress.pruned = seq
        self.write()
        query = "DELETE FROM facts WHERE kind IN (?, ?) AND +seq <= ?"
        self._select(query, DELETION, RETRACTION, seq)

    def erase(self) -> None:
        """Give free pages back to the disk, and clear deleted text from the write-ahead log."""
        if self._erased:
            with self._errors():
                self._db.executescript("PRAGMA incremental_vacuum(5000)")
            [(blocked, _, _)] = self._select("PRAGMA wal_checkpoint(TRUNCATE)")  # by a backup
            [(free_pages,)] = self._select("PRAGMA freelist_count")
            self._erased = bool(blocked or free_pages)

    def size(self) -> int:
        """Bytes on disk."""
        return sum(file.stat().st_size for file in self.path.parent.glob(self.path.name + "*"))

    def close(self) -> None:
        self._db.close()

    def _select(self, query: str, *parameters: object) -> list[Any]:
        with self._errors():
            return self._db.execute(query, parameters).fetchall()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise StoreError(f"cannot use {self.path}: {error}; check the disk") from error
        except sqlite3.DatabaseError as error:
            raise StoreError(f"{self.path} is damaged: {error}; restore a backup") from error
