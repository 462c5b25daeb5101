"""Where to read from, when the store and Kafka may have parted ways."""

from collections import Counter
from typing import Protocol

from streamssl.service.records import Extent
from streamssl.service.stats import Offsets, Partition, Stats


class Bookmark(Protocol):
    offsets: Offsets
    topic_ids: dict[str, str]


def forget_recreated(bookmark: Bookmark, topic_ids: dict[str, str], stats: Stats) -> None:
    """Offsets mean nothing in another topic of the same name."""
    recreated = {name for name, id in topic_ids.items() if bookmark.topic_ids.get(name, id) != id}
    for name in sorted(recreated):
        stats.notice(f"The topic {name} has been recreated, so it is read from its start")
    bookmark.topic_ids |= topic_ids
    bookmark.offsets = {p: at for p, at in bookmark.offsets.items() if p[0] not in recreated}


def resume(
    progress: Bookmark, extents: dict[Partition, Extent], topic_ids: dict[str, str], stats: Stats
) -> Offsets:
    """Give each partition an offset in `progress` that Kafka can serve, and report any surprise.

    Returns the group's committed offsets in those partitions where the store is behind them.
    """
    forget_recreated(progress, topic_ids, stats)
    behind: Offsets = {}
    skipped: Counter[str] = Counter()
    for partition, (first, end, committed) in extents.items():
        topic, index = partition
        # With no offset of its own, a store lacks all that the group had read before it.
        offset = progress.offsets.get(partition, 0 if committed else first)
        if offset > end:
            stats.notice(
                f"{topic}[{index}] ends at offset {end}, but the store had read up to {offset}. "
                "Kafka has lost messages, so the partition is read from its start"
            )
            offset = first
        skipped[topic] += max(0, first - offset)
        progress.offsets[partition] = max(offset, first)
        if committed and progress.offsets[partition] < committed <= end:
            behind[partition] = committed

    for topic, count in (+skipped).items():
        stats.skipped_offsets += count
        stats.notice(f"Kafka no longer has {count:,} offsets of {topic} that the store lacks")
    if behind:
        stats.notice("The store is behind the group's committed offsets, so it rewinds")
    return behind
