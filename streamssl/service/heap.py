"""Has glibc give freed memory back to the system. With another C library, this does nothing."""

import ctypes

from streamssl.service.background import spawn

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
_libc = ctypes.CDLL(None)


def bound_heaps() -> None:
    """Left alone, each thread's heap keeps up to 64 MB at its end, which no trim reaches."""
    if hasattr(_libc, "malloc_trim"):
        _libc.mallopt(M_MMAP_THRESHOLD, 4 << 20)
        _libc.mallopt(M_TRIM_THRESHOLD, 8 << 20)


def trim_heaps() -> None:
    """The freed copies of solves and snapshots leave holes, which glibc keeps until asked."""
    if hasattr(_libc, "malloc_trim"):
        spawn(lambda: _libc.malloc_trim(0), "trim")
