"""The Faust app: it joins the consumer group, and fetches whole batches.

Faust's streams cost some 140 µs a message, and acknowledge a message even when its processing
fails. So the app boots its consumer alone, and the daemon takes batches from it and commits for
itself. Every use of an internal of Faust or aiokafka is in this module, under exact pins.
"""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError, NoOffsetForPartitionError
from faust.app import base
from faust.assignor.partition_assignor import PartitionAssignor
from faust.transport.drivers import aiokafka as driver
from mode import ServiceT
from mode.threads import WorkerThread

from streamssl.messages import BATCH_SIZE
from streamssl.service.connections import Connections
from streamssl.service.records import Assignment, Batch, Extent
from streamssl.service.stats import Offsets, Partition

T = TypeVar("T")
FETCH_WAIT_MS = 100
LEAVE_SECONDS = 2.0


def lone_assignor() -> type[PartitionAssignor]:
    """Kafka admits only members whose assignor has the group's name, and this name is unique.

    So the broker itself turns a second daemon away, and the first is not even disturbed.
    """
    unique = f"streamssl-alone-{uuid.uuid4().hex}"

    class LoneAssignor(PartitionAssignor):
        @property
        def name(self) -> str:
            return unique

    return LoneAssignor


def shard_assignor(shard_topic: str) -> type[PartitionAssignor]:
    class ShardAssignor(PartitionAssignor):
        """Faust deals out one topic's n partitions. Partition p of any other follows p mod n."""

        @property
        def name(self) -> str:
            return "streamssl-shards"

        def _get_copartitioned_groups(self, topics: Any, cluster: Any, members: Any) -> Any:  # type: ignore[override]
            self.partitions = {name: cluster.partitions_for_topic(name) or () for name in topics}
            return super()._get_copartitioned_groups({shard_topic}, cluster, members)

        def _global_table_standby_assignments(self, assignments: Any, _: Any) -> Any:
            count = len(self.partitions[shard_topic])
            for member in assignments.values():
                shards = set(member.actives.get(shard_topic, ()))
                for topic, partitions in self.partitions.items():
                    member.actives[topic] = [p for p in partitions if count and p % count in shards]
            return assignments

    return ShardAssignor


class _DetachedThread(WorkerThread):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.daemon = True  # a broker that never answers must not keep the process alive


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    Worker = _DetachedThread
    mundane_level = "debug"

    def _create_worker_consumer(self, transport: driver.Transport) -> AIOKafkaConsumer:
        consumer = super()._create_worker_consumer(transport)
        # Faust has no settings for these.
        consumer._partition_assignment_strategy = [self.app.assignor]
        consumer._isolation_level = "read_committed"
        consumer._fetch_max_wait_ms = FETCH_WAIT_MS
        return consumer

    async def on_start(self) -> None:
        """Make the client. `Consumer` connects it, and so gets to handle a failure."""
        self._consumer = self._create_consumer(loop=self.thread_loop)

    async def on_thread_stop(self) -> None:
        # Without a broker, leaving hangs or fails. The group forgets a silent member by itself.
        with suppress(Exception, asyncio.CancelledError):
            await asyncio.wait_for(super().on_thread_stop(), LEAVE_SECONDS)
        await self._ensure_consumer()._client.close()


class _FaustConsumer(driver.Consumer):
    mundane_level = "debug"

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    async def verify_all_partitions_active(self) -> None:
        """Faust would look for acknowledgements, which only its streams give."""


class _App(faust.App):
    mundane_level = "debug"

    class BootStrategy(base.BootStrategy):
        def server(self) -> Iterable[ServiceT]:
            return [self.app.consumer]

    def _new_transport(self) -> driver.Transport:
        transport = driver.Transport(self.conf.broker_consumer, self)
        transport.Consumer = _FaustConsumer  # type: ignore[misc]
        return transport

    async def on_first_start(self) -> None:
        """There are no tables to make folders for."""

    async def on_started(self) -> None:
        """There are no tables to recover."""

    async def on_stop(self) -> None:
        """There are no streams to drain."""


def build_app(
    connections: Connections, session_timeout: float, url: str, assignor: type[PartitionAssignor]
) -> faust.App:
    return _App(
        connections.group,
        broker=connections.faust_brokers,
        broker_credentials=connections.faust_credentials(),
        broker_client_id="streamssl",
        broker_session_timeout=session_timeout,
        broker_heartbeat_interval=min(1.0, session_timeout / 4),
        broker_rebalance_timeout=session_timeout + 20,
        broker_request_timeout=session_timeout + 30,
        consumer_auto_offset_reset="none",  # a gap is the daemon's to report
        consumer_max_fetch_size=1 << 20,  # a larger message still comes, by itself
        consumer_metadata_max_age_ms=10_000,
        canonical_url=url,
        PartitionAssignor=assignor,
        table_standby_replicas=0,
        stream_wait_empty=False,
        web_enabled=False,
        loop=asyncio.get_running_loop(),
    )


class Consumer(ConsumerRebalanceListener):  # type: ignore[misc]
    """The running app's consumer. Its coroutines hop to Faust's consumer thread and back."""

    def __init__(self, app: Any) -> None:
        self.assignment: Assignment | None = None  # None during a rebalance
        self._app = app
        self._loop = app.consumer._thread.thread_loop
        self._client = app.consumer._thread._ensure_consumer()
        self._positions: Offsets = {}

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self.assignment = None

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self._client.pause(*assigned)  # until the store has said where to start
        members = set(self._app.assignor.external_topics_metadata())
        peers = sorted(members - {str(self._app.conf.canonical_url)})
        self.assignment = Assignment([(topic, index) for topic, index in assigned], peers)

    async def join(self, topics: list[str]) -> None:
        async def subscribe() -> None:
            await self._client.start()
            self._client.subscribe(topics, listener=self)

        await self._hop(subscribe)

    def rejoin(self) -> None:
        """Ask the group afresh which partitions are this worker's."""
        self.assignment = None
        self._loop.call_soon_threadsafe(self._client._coordinator.request_rejoin)

    async def start_at(self, assignment: Assignment, offsets: Offsets) -> None:
        async def seek() -> None:
            if assignment is self.assignment:
                self._positions = dict(offsets)
                for partition, offset in offsets.items():
                    self._client.seek(TopicPartition(*partition), offset)
                self._client.resume(*self._client.assignment())

        await self._hop(seek)

    async def fetch(self, assignment: Assignment | None) -> Batch:
        """What has arrived, after a short wait. Nothing, if `assignment` is out of date."""

        async def take() -> Batch:
            fetched = {}
            # A new assignment has no offsets until `start_at`.
            with suppress(NoOffsetForPartitionError):
                fetched = await self._client.getmany(
                    timeout_ms=FETCH_WAIT_MS, max_records=BATCH_SIZE
                )
            if assignment is None or assignment is not self.assignment:
                return Batch([], {})
            # A position also moves past transaction markers and compacted records.
            state = self._client._subscription.subscription.assignment.state_value
            before = self._positions
            self._positions = {partition: state(partition).position for partition in before}
            records = [record for part in fetched.values() for record in part]
            return Batch(records, dict(self._positions.items() - before.items()))

        return await self._hop(take)

    async def ends(self, partitions: list[Partition]) -> Offsets:
        wanted = [TopicPartition(*partition) for partition in partitions]
        return await self._hop(lambda: self._client.end_offsets(wanted)) if wanted else {}

    async def extents(self, partitions: list[Partition]) -> dict[Partition, Extent]:
        async def ask() -> dict[Partition, Extent]:
            wanted = [TopicPartition(*partition) for partition in partitions]
            first = await self._client.beginning_offsets(wanted)
            end = await self._client.end_offsets(wanted)
            committed = await self._client._coordinator.fetch_committed_offsets(wanted)
            known = {partition: entry.offset for partition, entry in committed.items()}
            return {(p.topic, p.partition): Extent(first[p], end[p], known.get(p)) for p in wanted}

        return await self._hop(ask) if partitions else {}

    async def commit(self, offsets: Offsets) -> None:
        """Tell the group. A rebalance may refuse it, and no harm is done: the store decides."""
        wanted = {TopicPartition(*partition): offset for partition, offset in offsets.items()}
        with suppress(CommitFailedError, IllegalStateError):
            await self._hop(lambda: self._client.commit(wanted))

    async def _hop(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work(), self._loop))


@asynccontextmanager
async def running(app: faust.App) -> AsyncIterator[Consumer]:
    await app.start()
    try:
        yield Consumer(app)
    finally:
        with suppress(TimeoutError):
            await asyncio.wait_for(app.stop(), 2 * LEAVE_SECONDS)
