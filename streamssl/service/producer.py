"""The producer of changes and dead letters."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, Message, Producer

from streamssl.service.connections import Connections
from streamssl.service.errors import FatalError
from streamssl.service.pulse import Pulse
from streamssl.service.records import Record, Refused
from streamssl.service.topics import MAX_RECORD_BYTES

ERRORS = "__connect.errors."
TRUNCATED = "streamssl.truncated"
KEPT_BYTES = 1000  # of a dead letter that is too large for its topic


class Sender:
    """Holds messages until Kafka takes them, however long that is. The writer thread uses it."""

    def __init__(self, connections: Connections, pulse: Pulse) -> None:
        self._dead_letters = connections.topic("dead-letters")
        self._group = connections.group
        self._pulse = pulse
        self._failures: list[tuple[KafkaError, Message]] = []
        self._producer = Producer(
            connections.producer_config()
            | {
                "message.timeout.ms": 0,
                "message.max.bytes": MAX_RECORD_BYTES,
                "linger.ms": 20,
                "reconnect.backoff.max.ms": 1000,
                "log_level": 0,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, message: self._failures.append((error, message)),
            }
        )

    def send(self, topic: str, messages: Sequence[tuple[bytes, str | None]]) -> None:
        produce = self._producer.produce
        for key, value in messages:
            try:
                produce(topic, value, key)
            except BufferError:
                self.flush()
                produce(topic, value, key)

    def send_dead_letters(self, refused: Refused) -> None:
        """Returns once Kafka has them, with Kafka Connect's headers."""
        # Kafka refuses a whole batch for one huge message, so each gets a second try by itself.
        for record, cause in self._send_whole(refused):
            if self._send_whole([(record, cause)]):
                # It must not stop the stream. The headers say where the whole of it is.
                key, value = (part and part[:KEPT_BYTES] for part in (record.key, record.value))
                headers = [*self._context(record, cause), (TRUNCATED, b"true")]
                self._producer.produce(self._dead_letters, value, key, headers=headers)
                self.flush()

    def is_drained(self, timeout: float) -> bool:
        """Whether Kafka has acknowledged everything, after waiting for it this long."""
        waiting = self._producer.flush(timeout)
        for error, message in self._failures:
            raise FatalError(f"Kafka refused a message for {message.topic()}: {error.str()}")
        return not waiting

    def flush(self) -> None:
        if not self.is_drained(1.0):
            with self._pulse.during("waiting for Kafka to take changes and dead letters"):
                while not self.is_drained(0.5):
                    self._pulse.beat()

    def close(self) -> None:
        self._producer.purge()

    def _send_whole(self, refused: Refused) -> Refused:
        """Returns the letters that were too large."""
        too_large: Refused = []

        def note(letter: tuple[Record, str], error: Any, message: Message) -> None:
            if error.code() == KafkaError.MSG_SIZE_TOO_LARGE:
                too_large.append(letter)
            else:
                self._failures.append((error, message))

        for record, cause in refused:
            if len(record.key or b"") + len(record.value or b"") > MAX_RECORD_BYTES // 2:
                too_large.append((record, cause))
                continue
            self._producer.produce(
                self._dead_letters,
                record.value,
                record.key,
                headers=[*record.headers, *self._context(record, cause)],
                on_delivery=partial(note, (record, cause)),
            )
        self.flush()
        return too_large

    def _context(self, record: Record, cause: str) -> list[tuple[str, Any]]:
        context = {
            "topic": record.topic,
            "partition": record.partition,
            "offset": record.offset,
            "connector.name": self._group,
            "task.id": 0,
            "stage": "VALUE_CONVERTER",
            "class.name": "streamssl.inputs.parse.Parser",
            "exception.class.name": "streamssl.messages.RefusedError",
            "exception.message": cause,
        }
        return [(ERRORS + name, str(value).encode()) for name, value in context.items()]
