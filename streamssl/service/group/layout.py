"""The group's topics, and the shard of each id."""

from functools import lru_cache
from typing import NamedTuple

from aiokafka.partitioner import murmur2
from confluent_kafka import KafkaException
from confluent_kafka.admin import ConfigResource, ResourceType  # type: ignore[attr-defined]

from streamssl.inputs.keys import encode_key
from streamssl.service.connections import Connections
from streamssl.service.errors import FatalError, NotReadyError
from streamssl.service.topics import COMPACTED, ROOMY, TIMEOUT, Topics

RECORD_OVERHEAD = 20_000  # a key, an inherited label and Kafka's own framing


class Layout(NamedTuple):
    changelog: str
    shared: str
    routed: str
    changelog_id: str
    shards: int
    max_bytes: int  # of a message that all three topics take

    def home(self, collection: str, id: str) -> int:
        """An id's shard: the partition that Kafka's Java client would choose for its key."""
        return _hash(collection, id) % self.shards


@lru_cache(maxsize=1 << 14)
def _hash(collection: str, id: str) -> int:
    return int(murmur2(encode_key(collection, id)) & 0x7FFFFFFF)


def lay_out(connections: Connections, topics: Topics) -> Layout:
    """Create the group's topics, or check those that are there."""
    names = changelog, shared, routed = [
        connections.topic(name) for name in ("changelog", "shared", "routed")
    ]
    counts = topics.partition_counts()
    shards = counts.get(changelog) or max(counts.get(name, 1) for name in topics.inputs)
    refusals = topics.create({changelog: COMPACTED | ROOMY, routed: ROOMY}, shards)
    refusals |= topics.create({shared: COMPACTED | ROOMY}, 1)
    advice = (
        f"--scale-out needs the topics {changelog} and {routed} with {shards} partitions each, "
        f"and {shared} with one, and cleanup.policy=compact on all but {routed}"
    )
    for name, reason in refusals.items():
        raise FatalError(f"{advice}; {name} could not be created: {reason}")

    counts = topics.partition_counts()
    if not all(name in counts for name in names):
        raise NotReadyError("the group's topics are being created")
    if counts[routed] != counts[changelog]:
        raise FatalError(f"{advice}; {routed} has {counts[routed]} partitions")
    configs = {name: _config(topics, name) for name in names}
    for name in (changelog, shared):
        if (policy := configs[name]["cleanup.policy"]) != "compact":
            raise FatalError(f"{advice}; {name} has cleanup.policy={policy}")
    largest = min(int(config["max.message.bytes"]) for config in configs.values())
    id = topics.ids([changelog])[changelog]
    return Layout(changelog, shared, routed, id, counts[changelog], largest - RECORD_OVERHEAD)


def _config(topics: Topics, name: str) -> dict[str, str]:
    resource = ConfigResource(ResourceType.TOPIC, name)
    (future,) = topics.admin.describe_configs([resource], request_timeout=TIMEOUT).values()
    try:
        return {key: entry.value for key, entry in future.result().items()}
    except KafkaException as error:
        raise NotReadyError(f"cannot read the settings of {name}: {error.args[0].str()}") from None
