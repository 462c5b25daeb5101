"""The changes topic. A change waits in a Redis stream, the outbox, until Kafka has confirmed it."""

from typing import Any

import msgspec
from redis import Redis

from streamssl.inputs.keys import encode_key
from streamssl.service.connections import Connections
from streamssl.service.producer import Sender
from streamssl.service.stats import Stats

# The collection, the id, and the message's value, which is empty for a delete.
Change = tuple[str, str, str]
_decode = msgspec.msgpack.Decoder(list[Change]).decode


class Changes:
    def __init__(self, connections: Connections, redis: Redis, sender: Sender, stats: Stats):
        self.outbox = connections.keys.internal("outbox")
        self._topic = connections.topic("changes")
        self._keys = connections.keys
        self._redis = redis
        self._sender = sender
        self._stats = stats
        self._unconfirmed: list[tuple[str, bytes]] = []

    def send(self, entry: bytes, packed: bytes) -> None:
        """Produce an entry that has just gone into the outbox."""
        self._unconfirmed.append((entry.decode(), packed))
        self._produce(_decode(packed))

    def delivered(self, timeout: float) -> list[str]:
        """The entries that may now leave the outbox."""
        if self._unconfirmed and self._sender.is_drained(timeout):
            return [entry for entry, _ in self._unconfirmed]
        return []

    def forget(self, entries: list[str]) -> None:
        """Redis has dropped these, so they reached Kafka while this worker was still the owner."""
        del self._unconfirmed[: len(entries)]

    def recover(self, redis_is_current: bool) -> None:
        """Produce what a crash left in the outbox, and make up for anything produced late."""
        entries: Any = self._redis.xrange(self.outbox)
        left = [change for _, fields in entries for change in _decode(fields[b"changes"])]
        self._produce(left)
        if redis_is_current:
            self._have_last_word(left)
            self.withdraw()
        else:  # it is no judge of what is right, and every result is about to be announced
            self._sender.flush()
            self._unconfirmed.clear()
        if entries:
            self._redis.xdel(self.outbox, *(entry for entry, _ in entries))

    def withdraw(self) -> None:
        """Settle the changes in flight, which may have landed behind those of a newer owner."""
        in_flight = [change for _, packed in self._unconfirmed for change in _decode(packed)]
        self._have_last_word(in_flight)
        self._unconfirmed.clear()

    def _have_last_word(self, sent: list[Change]) -> None:
        """Follow `sent` with corrections, until each id's last message agrees with Redis.

        Once it agrees after Kafka's acknowledgement, any later change is produced after it.
        """
        while sent:
            self._sender.flush()
            latest = {(collection, id): value for collection, id, value in sent}
            current: Any = self._redis.mget([self._keys.document(*key) for key in latest])
            sent = []
            for (key, value), json in zip(latest.items(), current, strict=True):
                said, result = (msgspec.json.decode(text or "{}") for text in (value, json))
                if any(said.get(name) != result.get(name) for name in ("label", "source")):
                    correction = result | {"previous_label": said.get("label")}
                    sent.append((*key, msgspec.json.encode(correction).decode() if json else ""))
            self._produce(sent)

    def _produce(self, changes: list[Change]) -> None:
        messages = [
            (encode_key(collection, id), value or None) for collection, id, value in changes
        ]
        self._sender.send(self._topic, messages)
        self._stats.changes_sent += len(changes)
