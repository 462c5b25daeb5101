"""What the daemon has done so far. Any thread may read it; copy a deque with list() first."""

import logging
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from streamssl.results import Update

log = logging.getLogger(__name__)

Partition = tuple[str, int]
Offsets = dict[Partition, int]


class DeadLetter(Struct, frozen=True):
    """Where a refused message stood, and why it was refused."""

    topic: str
    partition: int
    offset: int
    cause: str
    at: float


class Histogram:
    """`counts[i]` is the number of values in (bounds[i-1], bounds[i]]; the last has no bound."""

    bounds = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0, 600.0)

    def __init__(self) -> None:
        self.counts = [0] * (len(self.bounds) + 1)
        self.total = 0.0
        self.recent: deque[float] = deque(maxlen=2000)

    def observe(self, values: Sequence[float]) -> None:
        for value in values:
            self.counts[bisect_left(self.bounds, value)] += 1
        self.total += sum(values)
        self.recent.extend(values)


@dataclass
class Stats:
    """Counters start at zero with the process. The dicts are replaced, never changed."""

    consumed: int = 0
    stored: int = 0
    dead_lettered: int = 0
    redis_writes: int = 0
    changes_sent: int = 0
    relabelled: int = 0  # changes to documents that already had a result
    snapshots: int = 0
    reconciliations: int = 0
    skipped_offsets: int = 0  # Kafka dropped them before they were read
    lag: Offsets = field(default_factory=dict)
    offsets: Offsets = field(default_factory=dict)  # the next to read, as stored
    snapshot_at: float | None = None
    store_bytes: int = 0
    redis_up: bool | None = None  # None until it has been tried
    kafka_up: bool | None = None
    latency: Histogram = field(default_factory=Histogram)  # from Kafka's timestamp to Redis
    recent_changes: deque[Update] = field(default_factory=lambda: deque(maxlen=200))
    dead_letters: deque[DeadLetter] = field(default_factory=lambda: deque(maxlen=100))
    notices: deque[str] = field(default_factory=lambda: deque(maxlen=20))

    def notice(self, text: str) -> None:
        """Tell the operator of something unusual that the daemon has dealt with."""
        log.warning(text)
        self.notices.append(text)
