"""The real daemon, on a thread of this process, with a broker and a Redis of its own."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from streamssl.inputs.parse import Parser
from streamssl.messages import Message
from streamssl.service.client.sender import Sender
from streamssl.service.config import DaemonSettings
from streamssl.service.connections import Connections
from streamssl.service.daemon import Daemon
from streamssl.service.demo.embedded import BROKER_LOG_BYTES, embedded_broker, embedded_redis
from streamssl.service.demo.overview import Overview, overviews
from streamssl.service.errors import FatalError
from streamssl.service.serve import serve
from streamssl.service.web.settings import WebSettings
from streamssl.settings import Settings

T = TypeVar("T")

# Under half of the log: the broker loses even an unread record if it and the one before overflow.
UNREAD_BYTES = BROKER_LOG_BYTES * 2 // 5
RECORD_OVERHEAD = 100


class Demo:
    """Drives a daemon that runs on another thread. If that fails, the next call raises."""

    def __init__(
        self, daemon: Daemon, connections: Connections, web: WebSettings, pool: ThreadPoolExecutor
    ) -> None:
        self.daemon = daemon
        self.connections = connections
        self.url = ""
        self._running = pool.submit(asyncio.run, self._serve(web))

    def wait_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            if self._running.done():
                self._running.result()
                raise FatalError("the daemon has stopped")
            time.sleep(0.01)

    def feed(self, messages: Iterable[Message]) -> list[str]:
        """Send messages no further ahead of the daemon than the broker's log can hold.

        Returns the ids of those that are too large for that, and were not sent.
        """
        sender = Sender(self.connections)
        unread, too_large = 0, []
        for message in messages:
            topic, key, value = sender.encode(message)
            size = len(key) + len(value or b"") + RECORD_OVERHEAD
            if size > UNREAD_BYTES:
                too_large.append(message.id)
                continue
            if unread + size > UNREAD_BYTES:
                self._drain(sender)
                unread = 0
            sender.produce(topic, key, value)
            unread += size
        self._drain(sender)
        return too_large

    def settle(self) -> None:
        self.run(self.daemon.settle())

    def is_empty(self) -> bool:
        return self.run(self.daemon.call(lambda engine, _: not engine.collections))

    def overviews(self) -> list[Overview]:
        return self.run(self.daemon.call(overviews))

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run one of the daemon's coroutines to its end."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        self.wait_until(lambda: future.done() and not future.cancelled())
        return future.result()

    def stop(self) -> None:
        self.daemon.stop()
        self._running.result()

    def _drain(self, sender: Sender) -> None:
        sender.flush()
        stats, ends = self.daemon.stats, sender.offsets.items()
        self.wait_until(lambda: all(stats.offsets.get(place, 0) >= end for place, end in ends))

    async def _serve(self, web: WebSettings) -> None:
        self._loop = asyncio.get_running_loop()
        await serve(self.daemon, web, on_listening=lambda url: setattr(self, "url", url))


@contextmanager
def running_demo(
    data_dir: str | None, web: WebSettings, settings: Settings, collections: dict[str, Settings]
) -> Iterator[Demo]:
    """Yield a demo that is ready. Without `data_dir`, its work ends with it."""
    with ExitStack() as stack:
        folder = data_dir or stack.enter_context(TemporaryDirectory(prefix="streamssl-demo-"))
        connections = Connections(
            broker=stack.enter_context(embedded_broker()),
            redis=stack.enter_context(embedded_redis()),
        )
        daemon = Daemon(
            DaemonSettings(data_dir=folder), connections, settings, collections, Parser()
        )
        demo = Demo(daemon, connections, web, stack.enter_context(ThreadPoolExecutor(1)))
        stack.callback(demo.stop)
        demo.wait_until(lambda: demo.url and not daemon.unready())
        daemon.stats.notices.clear()  # that the topics are new and Redis is empty is no news here
        yield demo
