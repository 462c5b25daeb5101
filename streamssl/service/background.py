"""Global solves and snapshots: begun and finished on the writer thread, run on their own."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

import numpy as np

from streamssl.arrays import Array
from streamssl.engine.snapshot import NO_ROOM
from streamssl.service.heap import trim_heap
from streamssl.service.publisher import Publisher
from streamssl.service.state import State
from streamssl.service.stats import Stats
from streamssl.storage.snapshots import Origin, write_snapshot
from streamssl.storage.store import StoreError

T = TypeVar("T")


def spawn(work: Callable[[], T], name: str) -> Future[T]:
    """Run `work` on a thread that, unlike an executor's, does not hold up the process's exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return future


async def off_loop(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(spawn(work, "kafka-request"))


class Solver:
    """Runs each global solve that the engine asks for, one at a time."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._running: tuple[Future[None], Callable[[], None]] | None = None

    def step(self) -> None:
        if self._running and self._running[0].done():
            self.finish()
        engine = self._state.engine
        if not self._running and (solve := engine.begin_solve()):
            self._running = spawn(solve.run, "solve"), lambda: engine.finish_solve(solve)

    def finish(self) -> None:
        """Wait for the running solve, and merge it."""
        if self._running:
            (future, merge), self._running = self._running, None
            future.result()
            merge()


class Snapshotter:
    """Takes a snapshot now and then, and lets the store drop what the snapshot has covered."""

    def __init__(self, state: State, publisher: Publisher, stats: Stats, interval: float) -> None:
        self._state, self._publisher, self._stats = state, publisher, stats
        self._interval = interval
        self._due = time.monotonic() + interval
        self._room: Future[Array] | None = None
        self._writing: Future[Origin] | None = None

    def step(self) -> None:
        if self._writing and self._writing.done():
            self._finish()
        if self._room and self._room.done():
            room, self._room = self._room.result(), None
            self._begin(room)
        elif not (self._room or self._writing) and time.monotonic() >= self._due:
            self._make_room()
        covered = min(self._state.snapshot_seq, self._publisher.published_seq)
        if covered > self._state.store.progress.pruned:
            self._state.store.prune(covered)

    def close(self, deadline: float) -> None:
        """Take a last snapshot, if there is time. Without it the next start is merely slower."""
        with suppress(TimeoutError):
            self._finish(deadline - time.monotonic())
            self._begin()
            self._finish(deadline - time.monotonic())

    def _origin(self) -> Origin | None:
        """Of a snapshot taken now, unless there is no point in one."""
        state, progress = self._state, self._state.store.progress
        origin = Origin(progress.store_id, progress.seq, self._publisher.mark)
        unchanged = (origin.seq, origin.mark) == (state.snapshot_seq, state.snapshot_mark)
        return None if unchanged or not origin.seq or not state.is_consistent else origin

    def _make_room(self) -> None:
        """A copy's time goes mostly on faults of fresh pages, so another thread takes those."""
        self._due = time.monotonic() + self._interval
        if self._origin():
            size = self._state.engine.snapshot_size() * 11 // 10
            self._room = spawn(lambda: np.ones(size, np.uint8), "snapshot")

    def _begin(self, room: Array = NO_ROOM) -> None:
        state, origin = self._state, self._origin()
        if not origin:
            return
        arrays = state.engine.snapshot(room)

        def write() -> Origin:
            try:
                write_snapshot(state.snapshot_path, origin, arrays)
            except OSError as error:
                raise StoreError(
                    f"cannot write {state.snapshot_path}: {error.strerror}; check the disk"
                ) from error
            return origin

        self._writing = spawn(write, "snapshot")

    def _finish(self, timeout: float | None = None) -> None:
        if self._writing:
            origin = self._writing.result(timeout)
            self._writing = None
            self._state.snapshot_seq, self._state.snapshot_mark = origin.seq, origin.mark
            spawn(trim_heap, "trim")
            self._stats.snapshots += 1
            self._stats.snapshot_at = time.time()
            self._due = time.monotonic() + self._interval
