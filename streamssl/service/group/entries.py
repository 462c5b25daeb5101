"""The entries of the changelog and of the shared topic, and how to read them."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition
from msgspec import Struct

from streamssl.messages import BATCH_SIZE, Deletion, Document, Message, Retraction
from streamssl.service.connections import Connections
from streamssl.service.errors import NotReadyError
from streamssl.service.pulse import Pulse
from streamssl.storage.store import DOCUMENT, LABEL, Store, decode_fact, encode_fact

Key = tuple[int, str, str]  # the store's kind of fact, the collection and the id
Entry = tuple[Key, bytes | None]  # None removes the fact

CHECKPOINT: Key = (-1, "", "")  # in the changelog
FOUNDER: Key = (-2, "", "")  # in the shared topic: the id of the store that began the group
LESSON = -3  # the kind of a vector model there; its id is a shard
SILENCE_SECONDS = 15.0

_decode_key = msgspec.msgpack.Decoder(Key).decode


class Checkpoint(Struct):
    """Ends each of a shard's transactions: how far its partitions have been read."""

    offsets: dict[tuple[str, int], int]
    topic_ids: dict[str, str]


def key_of(fact: Message) -> Key:
    return DOCUMENT if isinstance(fact, Document | Deletion) else LABEL, fact.collection, fact.id


def entry_of(fact: Message) -> Entry:
    return key_of(fact), None if isinstance(fact, Deletion | Retraction) else encode_fact(fact)


def differences(store: Store, entries: Mapping[Key, bytes | None]) -> Iterator[Message]:
    """The facts that make the store agree with `entries`."""
    for (kind, collection, id), value in entries.items():
        old, new = store.fact(kind, collection, id), value and decode_fact(value)
        # An edit would inherit the old label, which has gone in a delete since compacted away.
        lost_label = isinstance(new, Document) and old and old.label and not new.label
        if old and (lost_label or not new):
            yield (Deletion if kind == DOCUMENT else Retraction)(id=id, collection=collection)
        if new and new != old:
            yield new


class Reader:
    """Reads the committed entries of one topic, a partition at a time, outside the group."""

    def __init__(self, connections: Connections, topic: str, pulse: Pulse) -> None:
        self._topic, self._pulse = topic, pulse
        self._consumer = Consumer(
            connections.kafka_config()
            | {
                "group.id": connections.group,  # required, but never joined
                "enable.auto.commit": False,
                "auto.offset.reset": "earliest",
                "isolation.level": "read_committed",
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 50,
                "fetch.queue.backoff.ms": 10,
                "reconnect.backoff.max.ms": 1000,
                "log_level": 0,
            }
        )

    def read(self, partition: int, start: int = OFFSET_BEGINNING) -> Iterator[Entry]:
        """Everything from `start` to the present end. `poll` goes on from there."""
        self._consumer.assign([TopicPartition(self._topic, partition, start)])
        heard_at = time.monotonic()
        while time.monotonic() - heard_at < SILENCE_SECONDS:
            self._pulse.beat()
            messages = self._consumer.consume(BATCH_SIZE, 0.02)
            if entries := _entries(messages):
                yield from entries
                heard_at = time.monotonic()
            errors = filter(None, (message.error() for message in messages))
            if any(error.code() == KafkaError._PARTITION_EOF for error in errors):
                return
        raise NotReadyError(f"cannot read {self._topic}[{partition}] from Kafka")

    def poll(self) -> list[Entry]:
        """Whatever has been fetched, without waiting."""
        entries = []
        while messages := self._consumer.consume(BATCH_SIZE, 0):
            entries += _entries(messages)
        return entries

    def close(self) -> None:
        self._consumer.close()


def _entries(messages: list[Any]) -> list[Entry]:
    return [(_decode_key(m.key()), m.value()) for m in messages if not m.error()]
