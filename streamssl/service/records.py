"""What the consumer hands to the writer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from streamssl.messages import BATCH_SIZE
from streamssl.service.stats import Offsets, Partition


class Record(Protocol):
    """A Kafka message as it was fetched."""

    topic: str
    partition: int
    offset: int
    timestamp: int  # milliseconds, or -1
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]]


def place_of(record: Record) -> tuple[str, int, int]:
    return record.topic, record.partition, record.offset


Refused = list[tuple[Record, str]]  # each with its cause


class Batch(NamedTuple):
    records: list[Record]
    offsets: Offsets  # where each partition that has moved will stand after these records

    @property
    def is_full(self) -> bool:
        """Whether more is likely to be waiting."""
        return len(self.records) >= BATCH_SIZE


class Extent(NamedTuple):
    """What Kafka holds of a partition, and how far the group is on record as having read it."""

    first: int
    end: int
    committed: int | None


@dataclass(eq=False)
class Assignment:
    """This worker's partitions in one generation of the group. Compared by identity."""

    partitions: list[Partition]
    peers: list[str]
