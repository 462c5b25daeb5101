"""Produces messages to their topics, and accounts for every one."""

from contextlib import suppress
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer
from confluent_kafka import Message as Record

from streamssl.inputs.keys import decode_key
from streamssl.inputs.serialize import to_kafka, topic_of
from streamssl.inputs.values import MAX_MESSAGE_BYTES
from streamssl.messages import Message, RefusedError
from streamssl.service.client.broker import Watch
from streamssl.service.config import DaemonSettings
from streamssl.service.connections import Connections
from streamssl.service.errors import NotReadyError
from streamssl.service.topics import INPUT_TOPICS, OWN_TOPICS, Topics

DELIVERY_SECONDS = 60
_IDS_SHOWN = 5


class Sender:
    """`offsets` holds, for each topic and partition, the end of what Kafka has taken from it."""

    def __init__(self, connections: Connections) -> None:
        self.offsets: dict[tuple[str, int], int] = {}
        self._topics = {name: connections.topic(name) for name in INPUT_TOPICS}
        self._failures: list[tuple[str, KafkaError]] = []
        self._broken = False
        watch = Watch(connections.broker)
        own = {
            "on_delivery": self._delivered,
            "message.timeout.ms": DELIVERY_SECONDS * 1000,
            "message.max.bytes": MAX_MESSAGE_BYTES,
            "queue.buffering.max.kbytes": 64 * 1024,
        }
        self._producer = Producer(connections.producer_config() | watch.config | own)
        if not set(self._topics.values()) <= watch.connect(self._producer):
            _create_topics(connections)

    def send(self, message: Message) -> None:
        self.produce(*self.encode(message))

    def encode(self, message: Message) -> tuple[str, bytes, bytes | None]:
        """A message's topic, key and value."""
        return self._topics[topic_of(message)], *to_kafka(message)

    def produce(self, topic: str, key: bytes, value: bytes | None) -> None:
        """Queue a record, waiting for room if need be."""
        while not self._queue(topic, key, value):
            self._producer.poll(0.1)
        self._producer.poll(0)
        if self._broken:
            self._producer.purge()
            self.flush()

    def flush(self) -> None:
        """Wait until Kafka has every message. Raises ConnectionError if it did not take one."""
        while self._producer.flush(0.5):  # short waits, so that Ctrl-C is heard
            pass
        failures, self._failures, self._broken = self._failures, [], False
        if failures:
            ids = ", ".join(repr(id) for id, _ in failures[:_IDS_SHOWN])
            raise ConnectionError(
                f"Kafka did not take {len(failures):,} of the messages ({failures[0][1].str()}), "
                f"starting with {ids}. Put that right and send again: repeats change nothing."
            )

    def _queue(self, topic: str, key: bytes, value: bytes | None) -> bool:
        try:
            self._producer.produce(topic, value, key)
        except BufferError:
            return False
        except KafkaException as error:
            kind = RefusedError if _too_large(error.args[0]) else ConnectionError
            raise kind(f"Cannot send to {topic}: {error.args[0].str()}") from error
        return True

    def _delivered(self, error: KafkaError | None, record: Record) -> None:
        if error:
            self._failures.append((decode_key(record.key() or b"")[1], error))
            # An oversized message spoils only itself. Any other failure would meet the rest too.
            self._broken |= not _too_large(error)
        else:
            place: Any = record.topic(), record.partition()
            self.offsets[place] = (record.offset() or 0) + 1


def _create_topics(connections: Connections) -> None:
    """Make them as the daemon would. Left to the broker, labels would expire, not be compacted."""
    settings = DaemonSettings()
    configs = {connections.topic(name): OWN_TOPICS[name] for name in INPUT_TOPICS}
    # Where this is not allowed, the broker makes them on first use, or delivery says what is wrong.
    with suppress(NotReadyError):
        Topics(connections, settings).create(configs, settings.partitions)


def _too_large(error: KafkaError) -> bool:
    return error.code() == KafkaError.MSG_SIZE_TOO_LARGE
