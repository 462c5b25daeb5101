"""Connects a confluent-kafka client, or says in one line why it cannot."""

import time
from contextlib import suppress
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer

CONNECT_SECONDS = 10.0

_LOGIN = "Check --kafka-sasl, --kafka-username and --kafka-password."
_TLS = "Check --kafka-tls, --kafka-ca-file and --kafka-cert-file."
_ADDRESS = "Check --broker, and whether it needs --kafka-tls, --kafka-sasl or --kafka-cert-file."
_HINTS = {KafkaError._AUTHENTICATION: _LOGIN, KafkaError._SSL: _TLS}


class Watch:
    """Collects the connection errors that librdkafka would otherwise log, and retry for ever."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._all_down = False
        self._error: KafkaError | None = None

    @property
    def config(self) -> dict[str, Any]:
        return {"error_cb": self._note, "log_level": 0}

    def connect(self, client: Producer | Consumer) -> set[str]:
        """Wait for a broker to answer, and return the names of its topics."""
        deadline = time.monotonic() + CONNECT_SECONDS
        while not self._all_down and time.monotonic() < deadline:
            with suppress(KafkaException):
                return set(client.list_topics(timeout=1).topics)
            client.poll(0)
        raise self.failure()

    def failure(self) -> ConnectionError:
        cause, hint = "no answer", _ADDRESS
        if self._error:
            cause = " ".join(str(self._error.str()).split())
            hint = _HINTS.get(self._error.code(), _ADDRESS)
        return ConnectionError(f"Cannot reach Kafka at {self._address} ({cause}). {hint}")

    def _note(self, error: KafkaError) -> None:
        if error.code() == KafkaError._ALL_BROKERS_DOWN:
            self._all_down = True
        else:
            self._error = error
