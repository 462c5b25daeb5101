"""Sparse rows that can change: the store of both a node's edges and a document's words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from streamssl.arrays import Array, Table, compiled, leaf
from streamssl.intrinsics import prefetch

START, SIZE, ROOM = range(3)


class Pool(NamedTuple):
    """Row `i` is `keys[start:start + size]` with its `values`, where `spans[i]` says which."""

    spans: Array
    keys: Array
    values: Array


class Rows(Table):
    """A row that outgrows its room moves to the pool's end; a full pool is packed anew."""

    PER_NODE = ("spans",)
    SAVED = ("used",)

    def __init__(self) -> None:
        self.spans = np.zeros((0, 3), np.int64)
        self.keys = np.zeros(0, np.int32)
        self.values = np.zeros(0, np.float32)
        self.end = 0

    @property
    def used(self) -> tuple[Array, Array]:
        return self.keys[: self.end], self.values[: self.end]

    @used.setter
    def used(self, used: tuple[Array, Array]) -> None:
        self.keys, self.values = used
        self.end = len(self.keys)

    @property
    def pool(self) -> Pool:
        return Pool(self.spans, self.keys, self.values)

    def take(self, rows: Array) -> tuple[Array, Array, Array]:
        """Return a copy of some rows as bounds, keys and values."""
        return take_rows(self.pool, rows)

    def frozen(self, count: int) -> Callable[[], tuple[Array, Array, Array]]:
        """Copy the first rows quickly. Return a call that `take`s them all, on any thread."""
        pool = Pool(self.spans[:count].copy(), *(part.copy() for part in self.used))
        return lambda: take_rows(pool, np.arange(count, dtype=np.int32))

    def put(self, rows: Array, bounds: Array, keys: Array, values: Array) -> None:
        """Replace whole rows."""
        self.spans[rows] = 0
        if self.end + len(keys) > len(self.keys):
            self._pack(len(keys))
        sizes = np.diff(bounds)
        self.spans[rows] = np.column_stack([self.end + bounds[:-1], sizes, sizes])
        self.keys[self.end : self.end + len(keys)] = keys
        self.values[self.end : self.end + len(keys)] = values
        self.end += len(keys)

    def assign(self, rows: Array, keys: Array, values: Array) -> Array:
        """Set single entries, where zero removes one. Return how much each changed."""
        changes = np.zeros(len(rows), np.float32)
        done = 0
        while True:
            done, self.end = _assign(self.pool, self.end, rows, keys, values, changes, done)
            if done == len(rows):
                return changes
            self._pack(_more_room(int(self.spans[rows[done], SIZE])))

    def _pack(self, needed: int) -> None:
        self.spans[:, ROOM] = np.minimum(self.spans[:, ROOM], 2 * self.spans[:, SIZE])
        self.end = int(self.spans[:, ROOM].sum())
        length = (self.end + needed) * 3 // 2 + len(self.spans)
        keys, values = np.zeros(length, np.int32), np.zeros(length, np.float32)
        _move_all(self.pool, keys, values)
        self.keys, self.values = keys, values


@compiled
def take_rows(pool: Pool, rows: Array) -> tuple[Array, Array, Array]:
    bounds = np.zeros(len(rows) + 1, np.int64)
    for at, row in enumerate(rows):
        bounds[at + 1] = bounds[at] + pool.spans[row, SIZE]
    keys, values = np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.float32)
    for at, row in enumerate(rows):
        _copy(pool, row, keys, values, bounds[at])
    return bounds, keys, values


@leaf
def entries(pool: Pool, row: int) -> range:
    return range(pool.spans[row, START], pool.spans[row, START] + pool.spans[row, SIZE])


@compiled
def _more_room(size: int) -> int:
    return max(24, size * 3 // 2)


@leaf
def _copy(pool: Pool, row: int, keys: Array, values: Array, to: int) -> None:
    start = pool.spans[row, START]
    for at in range(pool.spans[row, SIZE]):
        keys[to + at], values[to + at] = pool.keys[start + at], pool.values[start + at]


@leaf
def _move_all(pool: Pool, keys: Array, values: Array) -> None:
    end = 0
    for row in range(len(pool.spans)):
        _copy(pool, row, keys, values, end)
        pool.spans[row, START] = end
        end += pool.spans[row, ROOM]


@leaf
def _assign(
    pool: Pool, end: int, rows: Array, keys: Array, values: Array, changes: Array, first: int
) -> tuple[int, int]:
    """Stop early where the pool is full. Return the entries done and the pool's new end."""
    spans, pool_keys, pool_values = pool
    for entry in range(first, len(rows)):
        prefetch(spans, rows[min(entry + 16, len(rows) - 1)], 0)
        soon = spans[rows[min(entry + 8, len(rows) - 1)], START]
        prefetch(pool_keys, soon, 0)
        prefetch(pool_keys, soon, 64)
        prefetch(pool_values, soon, 32)
        row, key, value = rows[entry], keys[entry], values[entry]
        start, size = spans[row, START], spans[row, SIZE]
        at, present = start + size, pool_keys[start : start + size]
        for place in range(len(present)):
            if present[place] == key:
                at = start + place
                break
        if at < start + size:
            changes[entry] = value - pool_values[at]
            pool_values[at] = value
            if value == 0:
                last = start + size - 1
                pool_keys[at], pool_values[at] = pool_keys[last], pool_values[last]
                spans[row, SIZE] -= 1
        elif value != 0:
            if size == spans[row, ROOM]:
                if end + _more_room(size) > len(pool_keys):
                    return entry, end
                _copy(pool, row, pool_keys, pool_values, end)
                spans[row, START], spans[row, ROOM] = end, _more_room(size)
                at, end = end + size, end + _more_room(size)
            pool_keys[at], pool_values[at], changes[entry] = key, value, value
            spans[row, SIZE] += 1
    return len(rows), end
