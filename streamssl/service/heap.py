"""Has glibc give freed memory back to the system. With another C library, this does nothing."""

import ctypes

M_ARENA_MAX = -8
_libc = ctypes.CDLL(None)
_is_glibc = hasattr(_libc, "malloc_trim")


def share_one_heap() -> None:
    """A thread's own heap would keep up to 64 MB at its end, which no trim reaches."""
    if _is_glibc:
        _libc.mallopt(M_ARENA_MAX, 1)


def trim_heap() -> None:
    """Release what the copies for solves and snapshots took. The next copy is slower for it."""
    if _is_glibc:
        _libc.malloc_trim(0)
