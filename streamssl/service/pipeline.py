"""The path of a batch, from Kafka's records to Redis. All of it runs on the writer thread."""

import logging
import time
from collections.abc import Sequence

from streamssl.inputs.parse import Parser
from streamssl.messages import BATCH_SIZE, Message, RefusedError
from streamssl.service.background import Snapshotter, Solver, spawn
from streamssl.service.config import DaemonSettings
from streamssl.service.connections import Connections
from streamssl.service.errors import FatalError
from streamssl.service.heap import trim_heap
from streamssl.service.producer import Sender
from streamssl.service.publisher import Publisher
from streamssl.service.pulse import Pulse
from streamssl.service.records import Batch, Extent, Record, Refused, place_of
from streamssl.service.resume import resume
from streamssl.service.state import State
from streamssl.service.stats import DeadLetter, Offsets, Partition, Stats
from streamssl.service.strikes import Strikes
from streamssl.service.topics import Topics

log = logging.getLogger(__name__)

Parsed = list[tuple[Record, Message]]

# Results written beyond a batch's own. The rest wait, and several changes become one write.
SPARE_WRITES = 250
MAX_EXPIRED = 20 * BATCH_SIZE  # in one second
SOLVE_CHECK_SECONDS = 0.05


class Pipeline:
    """A daemon that has every partition to itself."""

    def __init__(
        self,
        settings: DaemonSettings,
        connections: Connections,
        parser: Parser,
        state: State,
        stats: Stats,
        pulse: Pulse,
    ) -> None:
        self.state = state
        self.behind: Offsets = {}  # committed offsets that a rewound store has yet to reach
        self._connections, self._parser = connections, parser
        self._stats, self._pulse = stats, pulse
        self._sender = Sender(connections, pulse)
        self.publisher = Publisher(connections, state, self._sender, stats)
        self._solver = Solver(state)
        self._snapshots = Snapshotter(state, self.publisher, stats, settings.snapshot_interval)
        self._strikes = Strikes(state.store)
        state.store.progress.running = True
        self._labels_topic = connections.topic("labels")
        self._partitions: list[Partition] = []
        self._next_solve_check = self._next_upkeep = self._next_clearing = 0.0
        self._consumed_at_clearing = 0

    def prepare(self, topics: Topics) -> None:
        """Check that this folder may join the consumer group."""
        if self.state.store.progress.changelog_id:
            raise FatalError(
                "this data folder holds one worker's share of a group: add --scale-out"
            )

    def adopt(self, extents: dict[Partition, Extent], topic_ids: dict[str, str]) -> Offsets:
        """Take on these partitions. Returns the offsets to read from."""
        self.release()
        self._partitions = list(extents)
        self.behind = resume(self.state.store.progress, extents, topic_ids, self._stats)
        self._commit([], {})
        if not self.behind:
            self._start_publishing()
        return self._stats.offsets

    def release(self) -> None:
        """The partitions may be another daemon's by now."""
        self._partitions, self.behind = [], {}
        self.publisher.release()

    def process(self, batch: Batch) -> None:
        if not self._partitions:
            return
        if not self._strikes.has_suspect(batch.records):
            self._process(batch.records, batch.offsets)
            return
        for record in batch.records:
            self._pulse.beat()
            guilty = self._strikes.convicts(record)
            if guilty:
                self._refuse([(record, "the daemon failed on this message; see its log")])
            offsets = {(record.topic, record.partition): record.offset + 1}
            self._process([] if guilty else [record], offsets)
        self._process([], batch.offsets)

    def _process(self, records: list[Record], offsets: Offsets) -> None:
        with self._strikes.watching(records):
            # 1. Parse.
            parsed, refused = self._parse(records)
            # 2. Apply. The engine says which messages are facts, and which it cannot take.
            facts, causes = self.state.apply([message for _, message in parsed])
        refused += [(parsed[index][0], cause) for index, cause in causes]
        # 3. Put refusals on the dead-letter topic, before their offsets are stored.
        if refused:
            self._refuse(refused)
        # 4. Store the facts with their offsets. Only stored offsets are ever committed to Kafka.
        self._commit(facts, offsets)
        self._stats.consumed += len(records)
        # 5. Publish. A store that is rewinding would bring back old results, so it waits.
        if self.behind:
            self.behind = {p: at for p, at in self.behind.items() if self._stats.offsets[p] < at}
            if not self.behind:
                self._start_publishing()
        self.publisher.publish(len(records) + SPARE_WRITES)
        if self.publisher.is_ready:
            now = time.time()
            times = [record.timestamp / 1000 for record in records if record.timestamp > 0]
            self._stats.latency.observe([now - at for at in times if at <= now])

    def work_off_backlog(self) -> None:
        """Use a moment in which no batch is waiting."""
        self.state.engine.sweep()
        self.publisher.publish(SPARE_WRITES)

    def keep_up(self) -> None:
        """Do whatever is due. Called between any two pieces of work."""
        now = time.monotonic()
        if now >= self._next_solve_check:
            self._next_solve_check = now + SOLVE_CHECK_SECONDS
            self._solver.step()
        if now >= self._next_upkeep:
            self.publisher.check()
            self._expire()
            self._exchange()
            self._snapshots.step()
            self._stats.store_bytes = self.state.store.size()
            self._next_upkeep = time.monotonic() + 1
        if now >= self._next_clearing:
            self._next_clearing = now + 5
            self.state.store.erase()
            if self._stats.consumed == self._consumed_at_clearing:  # the stream is at rest
                spawn(trim_heap, "trim")
            self._consumed_at_clearing = self._stats.consumed

    def settle(self) -> None:
        """Solve every collection that has changed, and publish the outcome."""
        self._solver.finish()
        self.state.engine.settle()
        while self.publisher.is_busy:
            self._pulse.beat()
            self.state.engine.sweep()
            self.publisher.publish(BATCH_SIZE)

    def finish(self, deadline: float) -> None:
        """Leave things so that the next start is quick. Nothing is lost if this is cut short."""
        if self.state.is_consistent:
            if self.publisher.is_ready:
                self.publisher.check(patience=1.0)
            self.state.store.progress.running = False
            self.state.store.write()
            self._snapshots.close(deadline)

    def close(self) -> None:
        self._sender.close()
        self.publisher.close()
        self.state.store.close()

    def _parse(self, records: list[Record]) -> tuple[Parsed, Refused]:
        parsed: Parsed = []
        refused: Refused = []
        for record in records:
            try:
                if (message := self._message(record)) and self._select(record, message):
                    parsed.append((record, message))
            except RefusedError as error:
                refused.append((record, str(error)))
            except Exception as error:  # the parser has no state, so the stream can go on
                log.exception("The parser failed on %s[%d] at offset %d", *place_of(record))
                refused.append((record, f"the parser failed on this message: {error!r}"))
        return parsed, refused

    def _message(self, record: Record) -> Message | None:
        return self._parser.kafka(
            record.key,
            record.value,
            received=record.timestamp / 1000 if record.timestamp > 0 else time.time(),
            labels_only=self._source(record) == self._labels_topic,
        )

    def _refuse(self, refused: Refused) -> None:
        self._sender.send_dead_letters(refused)
        letters = [DeadLetter(*place_of(record), cause, time.time()) for record, cause in refused]
        self._stats.dead_letters.extend(letters)
        self._stats.dead_lettered += len(letters)
        first, cause = refused[0]
        log.warning(
            "Refused %d, first %s[%d] at offset %d: %s", len(refused), *place_of(first), cause
        )

    def _commit(self, facts: Sequence[Message], offsets: Offsets) -> None:
        progress = self.state.store.progress
        progress.offsets |= offsets
        self.state.write(facts)
        self._stats.stored += len(facts)
        self._stats.offsets = {p: progress.offsets[p] for p in self._partitions}

    def _expire(self) -> None:
        expired = self._expired()[:MAX_EXPIRED] if self.publisher.is_ready else []
        for start in range(0, len(expired), BATCH_SIZE):
            facts, _ = self.state.apply(expired[start : start + BATCH_SIZE])
            self._commit(facts, {})
            self.publisher.publish(BATCH_SIZE + SPARE_WRITES)

    # A worker in a group does these differently, and `prepare`, `adopt` and `_commit` too.

    def _start_publishing(self) -> None:
        self.publisher.take({"alone": 0})

    def _source(self, record: Record) -> str:
        """The topic that the user wrote this record to."""
        return record.topic

    def _select(self, record: Record, message: Message) -> bool:
        """Whether this engine is the one to take the message."""
        return True

    def _expired(self) -> Sequence[Message]:
        return self.state.engine.expired(time.time())

    def _exchange(self) -> None:
        """Trade labels and models with the other workers."""
