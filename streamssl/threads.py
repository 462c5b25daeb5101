"""How the engine shares the cores."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

CORES = min(os.cpu_count() or 1, 8)
SMALLEST_PART = 64
NODES_A_PART = 8192  # for work that takes well under a microsecond a node

Part = TypeVar("Part")

helpers = ThreadPoolExecutor(CORES + 1, "engine")
_lock = threading.RLock()
_limits: list[Any] = []


def in_parts(work: Callable[[slice], Part], count: int, size: int = SMALLEST_PART) -> list[Part]:
    """Run work that releases the GIL over `range(count)`, on whichever cores are free.

    The parts and the order of their results do not depend on the cores, so neither do sums.
    """
    starts, done = iter(range(0, count, size)), {}

    def drain() -> None:
        for start in starts:
            done[start] = work(slice(start, start + size))

    others = [helpers.submit(drain) for _ in range(min(CORES, count // size) - 1)]
    drain()
    for other in others:
        if not other.cancel():
            other.result()
    return [done[start] for start in sorted(done)]


def alongside(count: int, *jobs: Callable[[], Any]) -> list[Any]:
    """Run independent jobs on `count` documents: at once, if there are enough to pay for it."""
    if count < SMALLEST_PART:
        return [job() for job in jobs]
    return in_parts(lambda part: jobs[part.start](), len(jobs), 1)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's idle threads spin on the cores that ours need. The last to leave restores them.

    Enter and leave on the engine's own thread: threadpoolctl obeys only one.
    """
    with _lock:
        _limits.append(_limits[0] if _limits else _pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()
