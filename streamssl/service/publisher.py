"""Keeps Redis equal to what the engine has published.

Every call leaves a mark in Redis, and goes through only if it finds the mark of the call before.
A flush, an old dump or a crash breaks that chain. The publisher then reconciles: it writes every
result again, and removes the keys of documents that the engine does not have.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct
from redis import RedisError

from streamssl.results import Update
from streamssl.service.changes import Changes
from streamssl.service.connections import Connections
from streamssl.service.errors import OustedError
from streamssl.service.producer import Sender
from streamssl.service.state import State
from streamssl.service.stats import Stats
from streamssl.storage.store import DELETION

log = logging.getLogger(__name__)

SCAN_STEP = 500
_encode_lines = msgspec.json.Encoder().encode_lines


class Part(Struct):
    """One collection's share of a call, in columns."""

    collection: str
    documents: str  # key prefixes
    members: str
    deleted: Sequence[str]
    ids: list[str]
    results: list[str]
    labels: list[str | bool]  # False for none, because a nil would end a Lua array
    sources: list[str]
    timestamps: list[float]


class Call(Struct):
    """The argument of publish.lua."""

    epochs: dict[str, int]
    expected: str | None
    mark: str
    announce_all: bool
    confirmed: list[str]
    parts: list[Part]


class Publisher:
    """The writer thread uses it."""

    def __init__(
        self, connections: Connections, state: State, sender: Sender, stats: Stats
    ) -> None:
        self.problem: str | None = None
        self.published_seq = 0  # Redis reflects every delete up to this fact
        self._connections = connections
        self._state = state
        self._stats = stats
        self._redis = connections.redis_client()
        self._script = self._redis.register_script(
            files(__package__).joinpath("publish.lua").read_text()
        )
        self._marks = connections.keys.internal("marks")
        self._changes = Changes(connections, self._redis, sender, stats)
        self._epochs: dict[str, int] = {}
        self._owns: Callable[[str, str], bool] | None = None
        self._claimed = False
        self._mark = state.snapshot_mark  # None when a publication may have been lost
        self._strays: Iterator[tuple[str, str]] | None = None
        self._reconciling = False

    @property
    def mark(self) -> str | None:
        """The mark in Redis, provided that Redis holds just what the engine has published."""
        return None if self._reconciling else self._mark

    @property
    def is_ready(self) -> bool:
        return self._claimed

    @property
    def is_busy(self) -> bool:
        return self._claimed and (self._reconciling or self._state.engine.busy)

    def take(self, epochs: dict[str, int], owns: Callable[[str, str], bool] | None = None) -> None:
        """Publish for these shards, and for the documents that `owns` accepts, if it is given."""
        self._epochs, self._owns, self._claimed = epochs, owns, False
        self.check()

    def release(self) -> None:
        self._epochs, self._claimed = {}, False

    def distrust(self) -> None:
        """The engine is not the one whose results are in Redis."""
        self._mark = None

    def check(self, patience: float = 0.05) -> None:
        """See that Redis is there and has lost nothing. Call it every second or so."""
        with self._outages():
            if self._claimed:
                self._call([], confirmed=self._changes.delivered(patience))
            if not self._epochs:
                self._redis.ping()
                if self._changes.delivered(patience):
                    self._changes.withdraw()
            elif not self._claimed:
                self._claim()
            self.problem, self._stats.redis_up = None, True

    def publish(self, limit: int) -> None:
        """Write the engine's deletes, and up to `limit` results a collection, in one call."""
        if not self._claimed:
            return
        with self._outages():
            parts = self._stray_parts()
            for publication in self._state.engine.publish(limit):
                updates = publication.updates()
                parts.append(self._part(publication.collection, publication.deleted, updates))
            if parts:
                self._call(parts)
            if self._claimed and self._strays is None:
                self.published_seq = self._state.store.progress.seq
                if not self._state.engine.busy:
                    self._reconciling = self._state.store.progress.announce_all = False

    def close(self) -> None:
        self._redis.close()

    def _claim(self) -> None:
        progress = self._state.store.progress
        found: Any = self._redis.hmget(self._marks, [f"{shard}:mark" for shard in self._epochs])
        marks = {mark.decode() if mark else "" for mark in found}
        own = [int(mark.partition(":")[2]) for mark in marks if mark.startswith(progress.store_id)]
        lost = "" in marks or any(count < progress.published for count in own)
        self._changes.recover(redis_is_current=not lost)
        progress.published = max([progress.published, *own])
        if lost or marks != {self._mark} or self._reconciling:
            if lost and progress.published:
                self._stats.notice(
                    "Redis lacks this daemon's latest results, so it writes them all"
                )
            progress.announce_all |= lost
            self._state.store.write()
            self._reconcile()
        self._call([])

    def _reconcile(self) -> None:
        self._stats.reconciliations += 1
        self._mark, self._reconciling = None, True
        self._state.engine.republish()
        self._strays = self._keys_to_check()

    def _keys_to_check(self) -> Iterator[tuple[str, str]]:
        yield from self._state.store.keys(DELETION)  # whose tombstones may never have gone out
        pattern = self._connections.keys.document("*", "*")
        for key in self._redis.scan_iter(pattern, count=SCAN_STEP):
            _, collection, kind, id = key.decode(errors="replace").split(":", 3)
            if collection and kind == "doc":
                yield collection, id

    def _stray_parts(self) -> list[Part]:
        if self._strays is None:
            return []
        keys = list(islice(self._strays, SCAN_STEP))
        if not keys:
            self._strays = None
        strays = defaultdict(list)
        for collection, id in keys:
            strays[collection].append(id)
        return [self._part(collection, ids, []) for collection, ids in strays.items()]

    def _part(self, collection: str, deleted: Sequence[str], updates: list[Update]) -> Part:
        live = self._state.engine.collections.get(collection)
        deleted = [id for id in deleted if live is None or id not in live]
        if self._owns:
            deleted = [id for id in deleted if self._owns(collection, id)]
            updates = [update for update in updates if self._owns(collection, update.result.id)]
        self._stats.recent_changes.extend(u for u in updates if u.relabelled and u.previous_label)
        results = [update.result for update in updates]
        return Part(
            collection,
            self._connections.keys.document(collection, ""),
            self._connections.keys.members(collection, ""),
            deleted,
            [result.id for result in results],
            _encode_lines(results).decode().split("\n")[:-1],
            [result.label or False for result in results],
            [result.source for result in results],
            [update.timestamp for update in updates],
        )

    def _call(self, parts: list[Part], confirmed: Sequence[str] = ()) -> None:
        progress = self._state.store.progress
        writes = sum(len(part.ids) + len(part.deleted) for part in parts)
        count = progress.published + bool(writes or self._mark is None)
        mark = f"{progress.store_id}:{count}"
        call = Call(self._epochs, self._mark, mark, progress.announce_all, list(confirmed), parts)
        self._claimed = False  # until Redis has said yes
        if writes:
            self._mark = None
        status, *changes = self._script(
            [self._marks, self._changes.outbox], [msgspec.msgpack.encode(call)]
        )
        if status == b"ousted":
            raise OustedError("Redis has a later epoch")
        if status == b"ok":
            self._mark, self._claimed, progress.published = mark, True, count
            self._stats.redis_writes += writes
            self._changes.forget(call.confirmed)
            if changes:
                entry, packed, relabelled = changes
                self._changes.send(entry, packed)
                self._stats.relabelled += relabelled

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except RedisError as error:
            problem = f"cannot use Redis at {self._connections.redis_address}: {error}"
            if self.problem is None:
                log.error("Waiting: %s", problem)
            self.problem, self._stats.redis_up, self._claimed = problem, False, False
