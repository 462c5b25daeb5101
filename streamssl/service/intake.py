"""Feeds the writer from Kafka, through rebalances and outages."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from aiokafka import errors

from streamssl.service.background import off_loop
from streamssl.service.config import DaemonSettings
from streamssl.service.connections import Connections
from streamssl.service.consumer import Consumer, build_app, lone_assignor, running, shard_assignor
from streamssl.service.errors import FatalError, NotReadyError, OustedError, StoppingError
from streamssl.service.records import Assignment, Batch
from streamssl.service.stats import Offsets, Stats
from streamssl.service.topics import Topics
from streamssl.service.writer import Writer

log = logging.getLogger(__name__)

T = TypeVar("T")
PATIENCE = 8.0  # seconds without an answer, after which Kafka counts as down
JOINING = "joining the consumer group"


class Intake:
    def __init__(
        self,
        settings: DaemonSettings,
        connections: Connections,
        topics: Topics,
        writer: Writer,
        stats: Stats,
        url: str,
    ) -> None:
        self.waiting_for: str | None = "connecting to Kafka"
        self.assignment: Assignment | None = None  # the one that the writer has adopted
        self.in_flight = False
        self._settings, self._connections, self._topics = settings, connections, topics
        self._writer, self._stats, self._url = writer, stats, url
        self._assignor = lone_assignor()
        self._inputs = self._watched = topics.inputs
        if settings.scale_out:
            self._assignor = shard_assignor(connections.topic("routed"))
            self._inputs = [*topics.inputs, connections.topic("routed")]
            self._watched = [*self._inputs, connections.topic("changelog")]
        self._offered: Assignment | None = None
        self._topic_ids: dict[str, str] = {}
        self._committed: Offsets = {}
        self._turned_away_at: float | None = None

    async def run(self) -> None:
        """Runs until the daemon stops. Each outage ends the Faust app, and a new one follows."""
        with suppress(StoppingError):
            while True:
                await self._attempt()
                await self._release()
                await asyncio.sleep(0.5)

    async def _attempt(self) -> None:
        try:
            await off_loop(self._topics.prepare)
            await self._writer.submit(lambda pipeline: pipeline.prepare(self._topics))
            await self._session()
        except StoppingError:
            raise
        except NotReadyError as error:
            self._wait_for(str(error))
        except errors.InvalidSessionTimeoutError:
            raise FatalError("the broker does not allow this --session-timeout") from None
        except (errors.KafkaError, TimeoutError) as error:
            detail = str(error) or "no answer"
            self._wait_for(f"cannot read from Kafka at {self._connections.broker}: {detail}")

    async def _session(self) -> None:
        timeout = self._settings.session_timeout
        app = build_app(self._connections, timeout, self._url, self._assignor)
        async with running(app) as consumer:
            await _in_time(consumer.join(self._inputs))
            self.waiting_for = JOINING
            tasks = [asyncio.create_task(job(consumer)) for job in (self._consume, self._watch)]
            try:
                await asyncio.gather(*tasks)
            except (asyncio.CancelledError, StoppingError):
                with suppress(errors.KafkaError, TimeoutError):
                    await asyncio.wait_for(self._commit(consumer), 1.0)
                raise
            finally:
                for task in tasks:
                    task.cancel()

    async def _consume(self, consumer: Consumer) -> None:
        last = asyncio.create_task(asyncio.sleep(0))  # the batch that the writer is on
        while True:
            if self._writer.ousted and self._offered is consumer.assignment is not None:
                consumer.rejoin()
            if self.assignment is not consumer.assignment:
                with suppress(OustedError):
                    await self._adopt(consumer)
            elif self.assignment and not self._stats.redis_up:
                await asyncio.sleep(0.1)  # Kafka is the buffer
            else:
                batch = await self._fetch(consumer)
                await last
                self.in_flight = bool(batch.offsets)
                if batch.offsets:
                    last = asyncio.create_task(self._process(batch))
                    await asyncio.sleep(0)
                    # Fetch ahead only when behind: otherwise waiting gives the fresher batch.
                    if not batch.is_full:
                        await last
                        self.in_flight = False

    async def _process(self, batch: Batch) -> None:
        with suppress(OustedError, StoppingError):
            await self._writer.submit(lambda pipeline: pipeline.process(batch))

    async def _fetch(self, consumer: Consumer) -> Batch:
        try:
            return await consumer.fetch(self.assignment)
        except errors.OffsetOutOfRangeError:
            await self._release()  # adopting the partitions again reports it, and goes on
        except errors.InconsistentGroupProtocolError:
            await self._turned_away()
        return Batch([], {})

    async def _adopt(self, consumer: Consumer) -> None:
        self.waiting_for = JOINING
        await self._release()
        if (assignment := consumer.assignment) is None:
            return
        ids = self._topic_ids = await off_loop(lambda: self._topics.ids(self._watched))
        extents = await _in_time(consumer.extents(assignment.partitions))
        self._offered, self._writer.ousted = assignment, False
        offsets = await self._writer.submit(lambda pipeline: pipeline.adopt(extents, ids))
        await consumer.start_at(assignment, offsets)
        self._committed = {p: extent.committed or 0 for p, extent in extents.items()}
        self._stats.lag = {p: max(0, extents[p].end - at) for p, at in offsets.items()}
        self.assignment, self.waiting_for, self._turned_away_at = assignment, None, None
        self._stats.kafka_up = True
        log.info("Reading %d partitions of %s", len(offsets), ", ".join(self._inputs))

    async def _release(self) -> None:
        self.assignment, self.in_flight = None, False
        await self._writer.submit(lambda pipeline: pipeline.release())

    async def _watch(self, consumer: Consumer) -> None:
        """Commit, measure the lag, and notice an outage or a recreated topic."""
        while True:
            await asyncio.sleep(1)
            if not (assignment := self.assignment):
                await off_loop(self._topics.partition_counts)
                continue
            await _in_time(self._commit(consumer))
            ends = await _in_time(consumer.ends(assignment.partitions))
            offsets = self._stats.offsets
            self._stats.lag = {p: max(0, ends[p] - at) for p, at in offsets.items() if p in ends}
            ids = await off_loop(lambda: self._topics.ids(self._watched))
            if ids != self._topic_ids:
                raise NotReadyError("a topic has been recreated")

    async def _commit(self, consumer: Consumer) -> None:
        pipeline = self._writer.pipeline
        if pipeline and self.assignment is consumer.assignment is not None:
            # A store that is rewinding leaves the group's offsets, which are its goal, alone.
            offsets = {p: at for p, at in self._stats.offsets.items() if p not in pipeline.behind}
            if offsets and not offsets.items() <= self._committed.items():
                await consumer.commit(offsets)
                self._committed = offsets

    async def _turned_away(self) -> None:
        """Another daemon holds the group. If it is dead, Kafka forgets it within its session."""
        reason = f"another daemon is running in the consumer group {self._connections.group}"
        self._turned_away_at = self._turned_away_at or time.monotonic()
        if time.monotonic() - self._turned_away_at > self._settings.session_timeout + 5:
            raise FatalError(
                f"{reason}: stop it, give every daemon --scale-out, or choose another --prefix"
            )
        if self.waiting_for != reason:
            log.warning("Waiting: %s, or has only just died", reason)
        self.waiting_for = reason
        await asyncio.sleep(0.2)

    def _wait_for(self, reason: str) -> None:
        # The end of a reason may differ at each try.
        if reason[:40] != (self.waiting_for or "")[:40]:
            log.warning("Waiting: %s", reason)
        self.waiting_for, self._stats.kafka_up = reason, False


async def _in_time(request: Awaitable[T]) -> T:
    return await asyncio.wait_for(request, PATIENCE)
