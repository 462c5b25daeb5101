"""The reply of /api/status, which the dashboard and `streamssl status` show."""

from msgspec import Struct

from streamssl.results import Summary
from streamssl.service.stats import DeadLetter


class Status(Struct, frozen=True, kw_only=True):
    """The state of one worker. Times are Unix seconds, and counts run from `started_at`."""

    version: str
    started_at: float
    unhealthy: list[str]  # why /healthz fails
    unready: list[str]  # why /readyz fails
    notices: list[str]  # gaps in the data and rewinds
    messages: int
    messages_per_second: float
    rates: list[float]  # messages in each of the last seconds, oldest first
    lag: int | None  # messages that Kafka holds and this worker has not stored
    latency_p50: float | None  # seconds from a message's Kafka timestamp to Redis
    latency_p99: float | None
    dead_letters: int
    recent_dead_letters: list[DeadLetter]  # newest first
    collections: list[Summary] | None  # None while the engine cannot answer
    peers: "list[Peer]" = []


class Peer(Struct, frozen=True):
    """Another worker of the group: its status, or why there is none."""

    url: str
    status: Status | None
    error: str | None = None
