"""When a collection is due for a global solve."""

import time

import numpy as np

from streamssl.arrays import Array, Table

GROWTH = 2  # a solve whenever a collection has tripled costs a constant amount a document
REST = 10  # for a hurried solve, wait this many times as long as the last one took
PAUSE = 1.0  # seconds without a change
BURST = 0.02  # a pause after this share of changes is followed by a solve at once


class Schedule(Table):
    PER_NODE = ("moved",)
    SAVED = ("changes", "relabels", "size", "solves", "solved_at", "seconds")

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self.changes = 0  # since the last solve that was merged
        self.relabels = 0
        self.size = 0  # documents at that solve
        self.solves = 0
        self.solved_at: float | None = None
        self.seconds: float | None = None
        self.moved = np.zeros(0, np.bool_)  # written or deleted since the last solve began
        self.advised = False  # new advice has come since the last solve began
        self.epoch = 0  # a solve is merged only in the epoch in which it began
        self._since = self._changed_at = time.monotonic()

    def note(self, written: Array, deleted: Array) -> None:
        self.moved[written] = self.moved[deleted] = True
        self.changes += max(len(written) + len(deleted), 1)
        self._changed_at = time.monotonic()

    def note_labels(self, count: int) -> None:
        self.relabels += count

    def void(self) -> None:
        """Give up on a solve under way, which no longer fits the classes or the vectors."""
        self.epoch += 1

    @property
    def wanted(self) -> bool:
        return bool(self.changes or self.advised)

    @property
    def grown(self) -> bool:
        return self.changes > GROWTH * self.size

    @property
    def paused(self) -> bool:
        return time.monotonic() - self._changed_at > PAUSE

    def due(self, large_residual: bool) -> bool:
        if not self.wanted:
            return False
        after_burst = self.paused and self.changes > BURST * self.size
        if after_burst or (self.grown and self.changes > 100):
            return True
        hurried = self.relabels or large_residual or self.paused
        rest = max(REST * (self.seconds or 0), PAUSE) if hurried else self._interval
        return time.monotonic() - self._since > min(rest, self._interval)

    def begin(self) -> tuple[int, int]:
        self.moved[:] = self.advised = False
        self.void()
        return self.changes, self.relabels

    def finish(self, covered: tuple[int, int], size: int, seconds: float) -> None:
        self.changes, self.relabels = self.changes - covered[0], self.relabels - covered[1]
        self.size, self.seconds, self.solves = size, seconds, self.solves + 1
        self.solved_at, self._since = time.time(), time.monotonic()
