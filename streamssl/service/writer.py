"""The one thread that touches the engine and the store."""

import asyncio
import logging
import queue
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import Any, NamedTuple, TypeVar

from streamssl.service.background import spawn
from streamssl.service.errors import NotReadyError, OustedError, StoppingError
from streamssl.service.pipeline import Pipeline
from streamssl.service.pulse import Pulse

log = logging.getLogger(__name__)

T = TypeVar("T")
IDLE_SECONDS = 0.05
FINISH_SECONDS = 7.0


class _Job(NamedTuple):
    work: Callable[[Pipeline], Any]
    future: Future[Any]
    may_fail: bool


class Writer:
    """Runs jobs in order. Between them it does the upkeep, and without any, the backlog."""

    def __init__(self, open_pipeline: Callable[[], Pipeline], pulse: Pulse) -> None:
        self.pipeline: Pipeline | None = None
        self.busy = True
        self.ousted = False  # the pipeline has let its partitions go, and awaits new ones
        self._pulse = pulse
        self._jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        self.ended = spawn(lambda: self._run(open_pipeline), "writer")

    def submit(self, work: Callable[[Pipeline], T], may_fail: bool = False) -> asyncio.Future[T]:
        """Unless `may_fail`, an unexpected exception ends the writer, and shows in `ended`."""
        job = _Job(work, Future(), may_fail)
        self._jobs.put(job)
        if self.ended.done():
            self._dismiss_jobs()
        return asyncio.wrap_future(job.future)

    def _run(self, open_pipeline: Callable[[], Pipeline]) -> None:
        try:
            with suppress(StoppingError), closing(open_pipeline()) as pipeline:
                self.pipeline = pipeline
                with suppress(StoppingError):
                    while True:
                        self._pulse.beat()
                        self._turn(pipeline)
                with suppress(OustedError):
                    pipeline.finish(time.monotonic() + FINISH_SECONDS)
        finally:
            self._dismiss_jobs()

    def _turn(self, pipeline: Pipeline) -> None:
        busy = self.busy = pipeline.publisher.is_busy
        try:
            try:
                job = self._jobs.get(timeout=0 if busy else IDLE_SECONDS)
            except queue.Empty:
                if busy:
                    pipeline.work_off_backlog()
            else:
                self.busy = True
                self._do(job, pipeline)
            pipeline.keep_up()
        except OustedError as error:
            self._step_down(pipeline, error)

    def _step_down(self, pipeline: Pipeline, error: OustedError) -> None:
        log.warning("This worker has lost its hold on a shard: %s", error)
        pipeline.release()
        self.ousted = True

    def _do(self, job: _Job, pipeline: Pipeline) -> None:
        if not job.future.set_running_or_notify_cancel():
            return
        try:
            job.future.set_result(job.work(pipeline))
        except OustedError as error:
            self._step_down(pipeline, error)
            job.future.set_exception(error)
        except BaseException as error:
            if not job.may_fail and type(error) is not NotReadyError:
                job.future.set_exception(StoppingError())
                raise
            job.future.set_exception(error)

    def _dismiss_jobs(self) -> None:
        with suppress(queue.Empty):
            while True:
                job = self._jobs.get_nowait()
                if job.future.set_running_or_notify_cancel():
                    job.future.set_exception(StoppingError())
