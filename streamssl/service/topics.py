"""The daemon's topics: their names, their creation where it is allowed, and their identity."""

import logging
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient, NewTopic  # type: ignore[attr-defined]

from streamssl.inputs.values import MAX_MESSAGE_BYTES
from streamssl.service.config import DaemonSettings
from streamssl.service.connections import Connections
from streamssl.service.errors import NotReadyError

log = logging.getLogger(__name__)

TIMEOUT = 5.0
# Room for the largest message that the parser takes, with headers or in another encoding.
MAX_RECORD_BYTES = 4 * MAX_MESSAGE_BYTES
ROOMY = {"max.message.bytes": str(MAX_RECORD_BYTES)}
COMPACTED = {"cleanup.policy": "compact"}
INPUT_TOPICS = ("documents", "labels")
OWN_TOPICS = {
    "documents": {"max.message.bytes": str(MAX_MESSAGE_BYTES)},
    "labels": COMPACTED,
    "changes": {},
    "dead-letters": ROOMY,
}


class Topics:
    """Every method waits for the broker, for a few seconds at most."""

    def __init__(self, connections: Connections, settings: DaemonSettings) -> None:
        self._connections = connections
        self._settings = settings
        self._last_error = "no answer"
        # The demo's cluster cannot create or describe topics, which live as long as it does.
        self._embedded_id: str | None = None
        quiet: dict[str, Any] = {
            "log_level": 0,
            "error_cb": self._note_error,
            "reconnect.backoff.max.ms": 1000,
        }
        self.admin = AdminClient(connections.kafka_config() | quiet)
        own = map(connections.topic, INPUT_TOPICS)
        self.inputs = list(dict.fromkeys([*own, *settings.topic]))

    def prepare(self) -> None:
        """Return once all topics are there. NotReadyError says what is in the way."""
        wanted = {self._connections.topic(name): config for name, config in OWN_TOPICS.items()}
        refusals = self.create(wanted, self._settings.partitions)
        for name in refusals:
            # A broker may refuse to create a topic, yet make one on its first use.
            self._metadata(name)
        existing = self.partition_counts()
        if missing := [name for name in {*wanted, *self.inputs} if name not in existing]:
            if all(name in wanted and name not in refusals for name in missing):
                raise NotReadyError("the topics are being created")
            causes = "".join({f" ({refusals[name]})" for name in missing if name in refusals})
            raise NotReadyError(f"create the Kafka topics {', '.join(sorted(missing))}{causes}")

    def create(self, configs: dict[str, dict[str, str]], partitions: int) -> dict[str, str]:
        """Create those that are missing. Returns the reason for each that could not be."""
        existing = self.partition_counts()
        new = [
            NewTopic(name, partitions, config=config)
            for name, config in configs.items()
            if name not in existing
        ]
        if not new or self._embedded_id:
            return {topic.topic: "this broker has no controller" for topic in new}
        refusals = {}
        for name, future in self.admin.create_topics(new, request_timeout=TIMEOUT).items():
            if error := future.exception():
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    refusals[name] = error.args[0].str()
            else:
                log.info("Created the topic %s", name)
        return refusals

    def partition_counts(self) -> dict[str, int]:
        metadata = self._metadata()
        self._embedded_id = (
            None if metadata.controller_id in metadata.brokers else metadata.cluster_id
        )
        topics = metadata.topics
        return {name: len(topic.partitions) for name, topic in topics.items() if topic.partitions}

    def ids(self, names: list[str]) -> dict[str, str]:
        """Kafka's own id of each topic, which differs once the topic has been made anew."""
        if self._embedded_id:
            return dict.fromkeys(names, self._embedded_id)
        futures = self.admin.describe_topics(TopicCollection(names), request_timeout=TIMEOUT)
        try:
            return {name: str(future.result().topic_id) for name, future in futures.items()}
        except KafkaException as error:
            raise NotReadyError(
                f"Kafka cannot describe the topics: {error.args[0].str()}"
            ) from None

    def _metadata(self, topic: str | None = None) -> Any:
        try:
            return self.admin.list_topics(topic, timeout=TIMEOUT)
        except KafkaException:
            self.admin.poll(0)
            raise NotReadyError(
                f"cannot reach Kafka at {self._connections.broker}: {self._last_error}"
            ) from None

    def _note_error(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_error = error.str()
