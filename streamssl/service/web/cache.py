"""Keeps the views that are polled from taking the writer thread away from ingestion."""

import asyncio
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from streamssl.engine import Engine
from streamssl.service.daemon import Daemon
from streamssl.storage.store import Store

T = TypeVar("T")
# An answer is kept for this many times the work that it took. So a view costs the writer at most
# 0.5%, however many pages poll it, and a small collection's views are always fresh.
PATIENCE = 200
LONGEST_SECONDS = 30.0


class Cache(Generic[T]):
    """The answers of one view, by collection."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._answers: dict[str, asyncio.Task[T]] = {}

    async def get(self, key: str, work: Callable[[Engine, Store], T]) -> T:
        if key not in self._answers:
            self._answers[key] = asyncio.create_task(self._compute(key, work))
        # Callers share the task, so one that gives up must not cancel it.
        return await asyncio.shield(self._answers[key])

    async def _compute(self, key: str, work: Callable[[Engine, Store], T]) -> T:
        def timed(engine: Engine, store: Store) -> tuple[T, float]:
            start = time.thread_time()
            return work(engine, store), time.thread_time() - start

        cost = 0.0
        try:
            answer, cost = await self._daemon.call(timed)
            return answer
        finally:
            lifetime = min(PATIENCE * cost, LONGEST_SECONDS)
            asyncio.get_running_loop().call_later(lifetime, self._answers.pop, key)
