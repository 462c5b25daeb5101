"""The pipeline of one worker among several."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice

from streamssl.messages import BATCH_SIZE, Deletion, Message, RefusedError
from streamssl.service.errors import OustedError
from streamssl.service.group.changelog import Changelog
from streamssl.service.group.entries import FOUNDER, Key, differences, key_of
from streamssl.service.group.joining import admit, check_lineage, has_committed_offsets
from streamssl.service.group.layout import Layout, lay_out
from streamssl.service.group.sharing import Shared
from streamssl.service.group.transactions import Write
from streamssl.service.pipeline import Pipeline
from streamssl.service.records import Extent, Record
from streamssl.service.resume import forget_recreated
from streamssl.service.stats import Offsets, Partition
from streamssl.service.topics import Topics
from streamssl.storage.store import DOCUMENT, LABEL, encode_fact

log = logging.getLogger(__name__)

SOURCE = "streamssl.source"  # the header that names a routed message's first topic
# Having lost this share of its documents, a new graph is quicker, and gives the memory back.
REBUILD_SHARE = 0.25


class WorkerPipeline(Pipeline):
    """Takes only its shards' messages, and has them in the changelog before anything else.

    The labelled documents of other shards are guests: in the graph, but not published from here.
    """

    _layout: Layout
    _changelog: Changelog
    _shared: Shared
    _routed: dict[int, list[Write]]  # of the batch in hand, by the shard that read them
    _shards: frozenset[int] = frozenset()
    _admitted = False

    def prepare(self, topics: Topics) -> None:
        if self._admitted:
            return
        store, connections = self.state.store, self._connections
        with self._pulse.during("preparing to join the group"):
            layout = self._layout = lay_out(connections, topics)
            self._changelog = Changelog(connections, layout, store.progress, self._pulse)
            # In this order, because a group commits offsets only after its founder's entry.
            has_history = has_committed_offsets(topics, connections.group)
            shared = self._shared = Shared(connections, layout, self._pulse)
            try:
                admit(store, layout, self._changelog, shared.founder, has_history, self._pulse)
            except BaseException:
                shared.close()
                raise
        self._admitted = True

    def adopt(self, extents: dict[Partition, Extent], topic_ids: dict[str, str]) -> Offsets:
        self.release()
        layout, progress = self._layout, self.state.store.progress
        check_lineage(progress, layout, topic_ids[layout.changelog])
        shards = frozenset(index for topic, index in extents if topic == layout.routed)
        with self._pulse.during("taking over shards"):
            self._changelog.transactions.fence(shards)
            self._shared.incoming(shards)
            if shards and not self._shared.founder:
                self._changelog.share({min(shards): {FOUNDER: progress.store_id.encode()}})
            self._hold_only(shards, topic_ids)
            offsets = super().adopt(extents, topic_ids)
        log.info("This worker has the shards %s of %d", sorted(shards), layout.shards)
        return offsets

    def close(self) -> None:
        if self._admitted:
            self._changelog.transactions.close()
            self._shared.close()
        super().close()

    def _hold_only(self, shards: frozenset[int], topic_ids: dict[str, str]) -> None:
        """Make the store and the engine hold these shards whole, and the guests from the rest."""
        store, progress = self.state.store, self.state.store.progress
        forget_recreated(progress, topic_ids, self._stats)
        # Whatever the store holds is to go, unless the changelog or the shared topic has it.
        held: dict[int, dict[Key, bytes | None]] = defaultdict(dict)
        for kind in (DOCUMENT, LABEL):
            for key in store.keys(kind):
                held[self._layout.home(*key)][kind, *key] = None
        guests: dict[int, dict[Key, bytes | None]] = defaultdict(dict)
        for shared_key, value in self._shared.entries.items():
            guests[self._layout.home(*shared_key[1:])][shared_key] = value

        removed = 0
        for shard in range(self._layout.shards):
            if shard not in shards:
                progress.checkpoints.pop(shard, None)
                removed += self._mirror(held[shard] | guests[shard])
            elif newer := self._changelog.read_if_newer(shard):
                entries, checkpoint = newer
                progress.checkpoints.pop(shard, None)
                removed += self._mirror(held[shard] | entries)
                forget_recreated(checkpoint, topic_ids, self._stats)
                progress.offsets = checkpoint.offsets | {
                    (topic, index): offset
                    for (topic, index), offset in progress.offsets.items()
                    if index % self._layout.shards != shard
                }

        if self.state.is_lagging:
            self._solver.finish()
            if removed > REBUILD_SHARE * sum(map(len, held.values())):
                self.publisher.distrust()
                self.state.rebuild()
            else:
                self._catch_up()
                self.state.engine.settle()
        self._shards, self._routed = shards, defaultdict(list)
        self._shared.touched |= {(LABEL, *key) for key in store.keys(LABEL)}
        self._shared.touched |= self._shared.entries.keys()
        self._shared.pool.offer_again()

    def _mirror(self, entries: Mapping[Key, bytes | None]) -> int:
        """Make the store agree with `entries`. Returns the number of documents removed."""
        facts, removed = differences(self.state.store, entries), 0
        while chunk := list(islice(facts, BATCH_SIZE)):
            self._pulse.beat()
            self.state.store.write(chunk)
            removed += sum(isinstance(fact, Deletion) for fact in chunk)
        return removed

    def _catch_up(self) -> None:
        if causes := self.state.catch_up():
            self._stats.notice(f"{len(causes):,} facts of other workers are left out: {causes[0]}")

    def _start_publishing(self) -> None:
        # An epoch is the offset of the owner's first checkpoint, so a later owner's is greater.
        self._changelog.append([], {}, shards=self._shards)
        self.state.store.write()
        epochs = self.state.store.progress.checkpoints
        lineage = self._layout.changelog_id
        self.publisher.take({f"{lineage}:{s}": epochs[s] for s in self._shards}, self._owns)

    def _owns(self, collection: str, id: str) -> bool:
        return self._layout.home(collection, id) in self._shards

    def _source(self, record: Record) -> str:
        if record.topic == self._layout.routed:
            return dict(record.headers).get(SOURCE, b"").decode()
        return record.topic

    def _select(self, record: Record, message: Message) -> bool:
        layout = self._layout
        headers = sum(len(name) + len(value or b"") for name, value in record.headers)
        as_sent = len(record.key or b"") + len(record.value or b"") + headers
        if max(as_sent, len(encode_fact(message))) > layout.max_bytes:
            raise RefusedError(f"the message is over the max.message.bytes of {layout.changelog}")
        here, home = record.partition % layout.shards, layout.home(message.collection, message.id)
        if here == home:
            return True
        if record.topic == layout.routed:
            raise RefusedError("two workers read different ids from this: give all the same flags")
        source = [*record.headers, (SOURCE, record.topic.encode())]
        timestamp = max(0, record.timestamp)
        self._routed[here].append(
            Write(layout.routed, home, record.key, record.value, timestamp, source)
        )
        return False

    def _commit(self, facts: Sequence[Message], offsets: Offsets) -> None:
        routed, self._routed = self._routed, defaultdict(list)
        self._shared.touched.update(map(key_of, facts))
        try:
            self._changelog.append(facts, offsets, routed)
        except OustedError:
            # The engine has seen the facts, so the store takes them. Nothing is acknowledged.
            self.release()
            super()._commit(facts, offsets)
            raise
        super()._commit(facts, offsets)

    def _expired(self) -> Sequence[Message]:
        return [each for each in super()._expired() if self._owns(each.collection, each.id)]

    def _exchange(self) -> None:
        if not self._partitions:
            return
        if guests := self._shared.incoming(self._shards):
            self._mirror(guests)
            self._catch_up()
        if guests or self._shared.touched:
            self._changelog.share(self._shared.outgoing(self._shards, self.state))
        self._shared.pool.advise(self.state.engine, self._shards)
        if lessons := self._shared.pool.outgoing(self.state.engine, self._shards):
            self._changelog.share({min(self._shards): lessons})
