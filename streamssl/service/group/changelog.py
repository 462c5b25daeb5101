"""Each shard's facts in Kafka. A worker's store is only a copy of its own shards' changelog."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from streamssl.messages import Message
from streamssl.service.connections import Connections
from streamssl.service.group.entries import CHECKPOINT, Checkpoint, Key, Reader, entry_of
from streamssl.service.group.layout import Layout
from streamssl.service.group.transactions import Transactions, Write
from streamssl.service.pulse import Pulse
from streamssl.service.stats import Offsets
from streamssl.storage.store import Progress

_encode = msgspec.msgpack.Encoder().encode


class Changelog:
    def __init__(
        self, connections: Connections, layout: Layout, progress: Progress, pulse: Pulse
    ) -> None:
        self.transactions = Transactions(connections, layout.max_bytes)
        self._connections, self._layout = connections, layout
        self._progress, self._pulse = progress, pulse

    def append(
        self,
        facts: Sequence[Message],
        offsets: Offsets,
        routed: Mapping[int, list[Write]] = {},
        shards: Iterable[int] = (),
    ) -> None:
        """Commit facts and routed messages with their offsets, in each shard that has any.

        Until this succeeds, `progress` has no checkpoint for those shards. So after a failure
        they count as out of date, and are restored.
        """
        count, topic = self._layout.shards, self._layout.changelog
        writes = defaultdict(list, routed)
        for fact in facts:
            shard, (key, value) = self._layout.home(fact.collection, fact.id), entry_of(fact)
            writes[shard].append(Write(topic, shard, _encode(key), value))
        reached = self._progress.offsets | offsets
        for shard in {*shards, *writes, *(index % count for _, index in offsets)}:
            own = {place: at for place, at in reached.items() if place[1] % count == shard}
            checkpoint = Checkpoint(own, self._progress.topic_ids)
            writes[shard].append(Write(topic, shard, _encode(CHECKPOINT), _encode(checkpoint)))
            self._progress.checkpoints.pop(shard, None)
        self._progress.checkpoints |= self.transactions.commit(writes)

    def share(self, entries: Mapping[int, Mapping[Key, bytes | None]]) -> None:
        """Write to the shared topic, as the owner of each of these shards."""
        topic = self._layout.shared
        self.transactions.commit(
            {
                shard: [Write(topic, 0, _encode(key), value) for key, value in each.items()]
                for shard, each in entries.items()
            }
        )

    def read_if_newer(self, shard: int) -> tuple[dict[Key, bytes | None], Checkpoint] | None:
        """All of a shard, unless the store has it already. Fence the shard first."""
        reader = Reader(self._connections, self._layout.changelog, self._pulse)
        try:
            known = self._progress.checkpoints.get(shard)
            if known is not None and not any(reader.read(shard, known + 1)):
                return None
            entries = dict(reader.read(shard))
        finally:
            reader.close()
        last = entries.pop(CHECKPOINT, None)
        checkpoint = msgspec.msgpack.decode(last, type=Checkpoint) if last else Checkpoint({}, {})
        return entries, checkpoint
