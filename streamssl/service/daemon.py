"""The daemon: a Faust app that fetches, a thread that writes, and what others may ask of them."""

import asyncio
import gc
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TypeVar

from confluent_kafka import KafkaError, Producer

from streamssl.engine import Engine
from streamssl.inputs.parse import Parser
from streamssl.inputs.serialize import to_kafka, topic_of
from streamssl.messages import Deletion, Document, Message
from streamssl.service.background import off_loop
from streamssl.service.config import DaemonSettings
from streamssl.service.connections import Connections
from streamssl.service.errors import NotReadyError
from streamssl.service.group.worker import WorkerPipeline
from streamssl.service.intake import Intake
from streamssl.service.pipeline import Pipeline
from streamssl.service.pulse import Pulse
from streamssl.service.state import State
from streamssl.service.stats import Stats
from streamssl.service.topics import Topics
from streamssl.service.writer import Writer
from streamssl.settings import Settings
from streamssl.storage.folder import locked
from streamssl.storage.store import Store

T = TypeVar("T")
STUCK_SECONDS = 120.0
STOP_SECONDS = 10.0
SEND_SECONDS = 10.0


class Daemon:
    """Nothing is opened before `run`. The plain methods may be called from any thread."""

    def __init__(
        self,
        settings: DaemonSettings,
        connections: Connections,
        defaults: Settings,
        collections: Mapping[str, Settings],
        parser: Parser,
    ) -> None:
        self.stats = Stats()
        self.parser = parser
        self.settings, self._connections = settings, connections
        self._defaults, self._collections = defaults, collections
        self._pulse = Pulse()
        self._writer: Writer | None = None
        self._intake: Intake | None = None

    async def run(self, url: str = "http://127.0.0.1") -> None:
        """Work until `stop`, or raise what went wrong. `url` is where peers reach this worker."""
        with locked(self.settings.folder):
            topics = Topics(self._connections, self.settings)
            writer = self._writer = Writer(self._open_pipeline, self._pulse)
            url = self.settings.advertise or url
            self._intake = Intake(self.settings, self._connections, topics, writer, self.stats, url)
            reading = asyncio.create_task(self._intake.run())
            writing = asyncio.wrap_future(writer.ended)
            try:
                while not (self._pulse.stopping.is_set() or reading.done() or writing.done()):
                    await asyncio.sleep(0.05)
            finally:
                self.stop()
                reading.cancel()
                # Whatever is still running after this is safe to abandon, like a kill.
                await asyncio.wait([reading, writing], timeout=STOP_SECONDS)
            for task in (writing, reading):
                if task.done() and not task.cancelled():
                    task.result()

    def stop(self) -> None:
        self._pulse.stopping.set()

    def unhealthy(self) -> list[str]:
        """Why the daemon should be restarted. An outage of Kafka or Redis is no reason."""
        silence = time.monotonic() - self._pulse.last_beat
        if silence > STUCK_SECONDS and not self._pulse.long_work:
            return [f"the writer has been on one step for {silence:.0f} s"]
        return []

    def unready(self) -> list[str]:
        """Why new messages are not reaching Redis."""
        if self._pulse.stopping.is_set():
            return ["stopping"]
        pipeline = self._writer and self._writer.pipeline
        if not pipeline or not self._intake:
            return [self._pulse.long_work or "starting"]
        reasons = [
            self._pulse.long_work,
            self._intake.waiting_for,
            pipeline.publisher.problem,
            "catching up with the group's committed offsets" if pipeline.behind else None,
        ]
        return [reason for reason in reasons if reason]

    @property
    def settled(self) -> bool:
        """Whether all that has been fetched is in Redis."""
        if not self._writer or not self._intake:
            return False
        return not (self.unready() or self._intake.in_flight or self._writer.busy)

    def peers(self) -> list[str]:
        """The other workers' URLs."""
        assignment = self._intake and self._intake.assignment
        return assignment.peers if assignment else []

    async def call(self, work: Callable[[Engine, Store], T]) -> T:
        """Run `work` on the writer thread, between two batches."""
        return await self._available().submit(
            lambda pipeline: work(pipeline.state.engine, pipeline.state.store), may_fail=True
        )

    async def settle(self) -> None:
        """Solve every collection that has changed, and publish the outcome."""
        await self._available().submit(lambda pipeline: pipeline.settle())

    async def send(self, message: Message) -> None:
        """Produce a message, and wait until Kafka has it."""
        topic = self._connections.topic(topic_of(message))
        key, value = to_kafka(message)
        reports: list[KafkaError | None] = []
        producer = self._producer
        producer.produce(topic, value, key, on_delivery=lambda error, _: reports.append(error))
        while not reports:
            await off_loop(lambda: producer.flush(0.5))
        if error := reports[0]:
            raise NotReadyError(f"Kafka has not taken the message: {error.str()}")

    @cached_property
    def _producer(self) -> Producer:
        limits = {"message.timeout.ms": int(SEND_SECONDS * 1000), "log_level": 0}
        return Producer(self._connections.producer_config() | limits)

    def _available(self) -> Writer:
        if not self._writer or not self._writer.pipeline or self._pulse.long_work:
            raise NotReadyError(self._pulse.long_work or "starting")
        return self._writer

    def _open_pipeline(self) -> Pipeline:
        with self._pulse.during("loading the encoder and the compiled kernels"):
            _warm_up(self._defaults)
        gc.freeze()  # or each full collection would pause the writer to walk the libraries
        with self._pulse.during("restoring from the data folder"):
            state = State(
                self.settings.folder, self._defaults, self._collections, self.stats, self._pulse
            )
        kind = WorkerPipeline if self.settings.scale_out else Pipeline
        return kind(self.settings, self._connections, self.parser, state, self.stats, self._pulse)


def _warm_up(settings: Settings) -> None:
    """Run every kernel once, so that no user's message waits for the compiler."""
    engine = Engine(settings)
    engine.apply([Document(id=word, text=f"a {word}", label=word) for word in ("star", "road")])
    engine.apply([Document(id="first", text="a star")])
    engine.settle()
    engine.apply([Document(id="second", text="a road", reply_to="road"), Deletion(id="first")])
    engine.publish(4)
