"""Reads the end of the dead-letter topic."""

from contextlib import closing
from datetime import UTC, datetime
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition
from confluent_kafka import Message as Record
from msgspec import Struct

from streamssl.service.client.broker import CONNECT_SECONDS, Watch
from streamssl.service.connections import Connections


class Refusal(Struct, frozen=True):
    """A refused message: when, why, where it stood, and what it held."""

    at: str
    cause: str
    topic: str
    partition: int
    offset: int
    key: str | None
    value: str | None


def latest_refusals(connections: Connections, count: int) -> list[Refusal]:
    """The last `count` dead letters, oldest first."""
    topic = connections.topic("dead-letters")
    watch = Watch(connections.broker)
    own = {
        # It neither joins the group nor commits, so the daemon is not disturbed.
        "group.id": connections.group,
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "auto.offset.reset": "earliest",
        "fetch.wait.max.ms": 10,
    }
    with closing(Consumer(connections.kafka_config() | watch.config | own)) as consumer:
        if topic not in watch.connect(consumer):
            return []
        try:
            records = _tails(consumer, topic, count, watch)
        except KafkaException as error:
            raise ConnectionError(f"Cannot read {topic}: {error.args[0].str()}") from error
    records.sort(key=lambda record: record.timestamp()[1])
    return [_refusal(record) for record in records[-count:]]


def _tails(consumer: Consumer, topic: str, count: int, watch: Watch) -> list[Record]:
    """The last `count` records of each partition."""
    starts = []
    for number in consumer.list_topics(topic, CONNECT_SECONDS).topics[topic].partitions:
        low, high = consumer.get_watermark_offsets(TopicPartition(topic, number), CONNECT_SECONDS)
        if high > low:
            starts.append(TopicPartition(topic, number, max(low, high - count)))
    consumer.assign(starts)
    unread: set[int | None] = {start.partition for start in starts}
    records: list[Record] = []
    while unread:
        record = consumer.poll(CONNECT_SECONDS)
        if record is None:
            raise watch.failure()
        error = record.error()
        if not error:
            records.append(record)
        elif error.code() == KafkaError._PARTITION_EOF:
            unread.discard(record.partition())
        else:
            raise KafkaException(error)
    return records


def _refusal(record: Record) -> Refusal:
    pairs: Any = record.headers() or ()
    headers = {name.removeprefix("__connect.errors."): _text(value) for name, value in pairs}
    return Refusal(
        at=f"{datetime.fromtimestamp(record.timestamp()[1] / 1000, UTC):%Y-%m-%dT%H:%M:%SZ}",
        cause=headers.get("exception.message") or "",
        topic=headers.get("topic") or "",
        partition=int(headers.get("partition") or -1),
        offset=int(headers.get("offset") or -1),
        key=_text(record.key()),
        value=_text(record.value()),
    )


def _text(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="backslashreplace")
