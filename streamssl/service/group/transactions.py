"""One transactional producer for each shard, so that Kafka itself shuts a former owner out."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from streamssl.service.background import spawn
from streamssl.service.connections import Connections
from streamssl.service.errors import FatalError, NotReadyError, OustedError
from streamssl.service.topics import MAX_RECORD_BYTES

log = logging.getLogger(__name__)

T = TypeVar("T")
TIMEOUT = 20.0
FORBIDDEN = {
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
}


class Write(NamedTuple):
    topic: str
    partition: int
    key: bytes | None
    value: bytes | None
    timestamp: int = 0  # now
    headers: Sequence[tuple[str, bytes]] = ()


class Transactions:
    def __init__(self, connections: Connections, max_bytes: int) -> None:
        self._prefix = connections.prefix
        self._config = connections.producer_config() | {
            "transaction.timeout.ms": int(TIMEOUT * 1000),
            "message.max.bytes": MAX_RECORD_BYTES,
            "batch.size": min(max_bytes, 1_000_000),
            "queue.buffering.max.messages": 0,  # no limit: each transaction is waited for
            "retry.backoff.ms": 20,
            "log_level": 0,
            "logger": log,  # a fatal error is logged at any level
        }
        self._producers: dict[int, Producer] = {}

    def probe(self, worker: str) -> None:
        """Check that this broker allows transactions, without disturbing any shard."""
        try:
            self._open(f"probe-{worker}")
        except OustedError as error:
            raise NotReadyError(f"--scale-out needs Kafka's transactions: {error}") from None

    def fence(self, shards: Iterable[int]) -> None:
        """Become these shards' only writer. What their last writers left open is aborted."""
        self.close()
        self._producers = _at_once({s: partial(self._open, f"shard-{s}") for s in shards})

    def commit(self, writes: Mapping[int, list[Write]]) -> dict[int, int]:
        """One transaction for each shard. Returns the offset of the last write of each."""
        return _at_once(
            {s: partial(_commit, self._producers[s], each) for s, each in writes.items()}
        )

    def close(self) -> None:
        for producer in self._producers.values():
            producer.purge()
        self._producers = {}

    def _open(self, name: str) -> Producer:
        producer = Producer(self._config | {"transactional.id": f"{self._prefix}-{name}"})
        try:
            producer.init_transactions(TIMEOUT)
        except KafkaException as error:
            raise _meaning(error) from None
        return producer


def _commit(producer: Producer, writes: list[Write]) -> int:
    last: list[Message] = []
    try:
        producer.begin_transaction()
        for write in writes:
            producer.produce(
                write.topic,
                write.value,
                write.key,
                write.partition,
                timestamp=write.timestamp,
                headers=list(write.headers),
                on_delivery=(lambda _, sent: last.append(sent)) if write is writes[-1] else None,
            )
        producer.commit_transaction(TIMEOUT)
    except KafkaException as error:
        raise _meaning(error) from None
    return last[0].offset() or 0


def _meaning(exception: KafkaException) -> Exception:
    error = exception.args[0]
    if error.code() in FORBIDDEN:
        return FatalError(f"Kafka does not let this worker write the changelog: {error.str()}")
    # Fenced or timed out, the remedy is the same: rejoin, and see what the changelog holds.
    return OustedError(error.str())


def _at_once(work: Mapping[int, Callable[[], T]]) -> dict[int, T]:
    futures = {shard: spawn(each, f"shard-{shard}") for shard, each in work.items()}
    for future in futures.values():
        future.exception()  # all must have ended before any failure is raised
    return {shard: future.result() for shard, future in futures.items()}
