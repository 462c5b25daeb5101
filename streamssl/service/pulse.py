"""The writer's sign of life, and the way to interrupt it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from streamssl.service.errors import StoppingError


class Pulse:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.last_beat = time.monotonic()
        self.long_work: str | None = None  # what keeps the writer from answering

    def beat(self) -> None:
        """Call between the steps of anything long."""
        self.last_beat = time.monotonic()
        if self.stopping.is_set():
            raise StoppingError

    @contextmanager
    def during(self, work: str) -> Iterator[None]:
        outer, self.long_work = self.long_work, work
        try:
            yield
        finally:
            self.last_beat = time.monotonic()
            self.long_work = outer
