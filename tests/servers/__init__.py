"""Real servers on loopback, for the tests and the benchmarks."""

from tests.servers.kafka import KafkaClient, KafkaServer
from tests.servers.process import UnavailableError, free_port, wait_until
from tests.servers.redis import RedisServer

__all__ = [
    "KafkaClient",
    "KafkaServer",
    "RedisServer",
    "UnavailableError",
    "free_port",
    "wait_until",
]
