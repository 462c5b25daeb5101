"""The probes, the metrics and the status. None of them waits long for the writer thread."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from importlib.metadata import version
from statistics import fmean

import msgspec
from aiohttp import hdrs, web
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from streamssl.engine import Engine, views
from streamssl.results import Summary
from streamssl.service.daemon import Daemon
from streamssl.service.errors import NotReadyError
from streamssl.service.metrics import Scrape
from streamssl.service.web.cache import Cache
from streamssl.service.web.exchange import reply
from streamssl.service.web.peers import Peers
from streamssl.service.web.status import Status
from streamssl.storage.store import Store

WRITER_WAIT_SECONDS = 2.0
RATES_KEPT = 120
RATES_AVERAGED = 5


class Monitor:
    def __init__(self, daemon: Daemon, peers: Peers) -> None:
        self._daemon, self._peers = daemon, peers
        self._version, self._started_at = version("streamssl"), time.time()
        self._rates: deque[float] = deque([0.0], maxlen=RATES_KEPT)
        self._summaries: Cache[list[Summary]] = Cache(daemon)

    async def healthz(self, request: web.Request) -> web.Response:
        return probe(self._daemon.unhealthy())

    async def readyz(self, request: web.Request) -> web.Response:
        return probe([*self._daemon.unhealthy(), *self._daemon.unready()])

    async def metrics(self, request: web.Request) -> web.Response:
        body = generate_latest(Scrape(self._daemon, await self._own_status()))
        return web.Response(body=body, headers={hdrs.CONTENT_TYPE: CONTENT_TYPE_PLAIN_0_0_4})

    async def status(self, request: web.Request) -> web.Response:
        own, peers = await asyncio.gather(self._own_status(), self._peers.statuses(request))
        return reply(msgspec.structs.replace(own, peers=peers))

    async def sampling(self, app: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(self._sample_rates())
        yield
        task.cancel()

    async def _sample_rates(self) -> None:
        while True:
            start, before = time.monotonic(), self._daemon.stats.consumed
            await asyncio.sleep(1)
            rate = (self._daemon.stats.consumed - before) / (time.monotonic() - start)
            self._rates.append(round(rate, 1))

    async def _own_status(self) -> Status:
        collections = None
        with suppress(NotReadyError, TimeoutError):
            async with asyncio.timeout(WRITER_WAIT_SECONDS):
                collections = await self._summaries.get("", summaries)
        stats, rates = self._daemon.stats, list(self._rates)
        latencies = sorted(stats.latency.recent)
        return Status(
            version=self._version,
            started_at=self._started_at,
            unhealthy=self._daemon.unhealthy(),
            unready=self._daemon.unready(),
            notices=list(stats.notices),
            messages=stats.consumed,
            messages_per_second=fmean(rates[-RATES_AVERAGED:]),
            rates=rates,
            lag=sum(stats.lag.values()) if stats.kafka_up else None,
            latency_p50=latencies[len(latencies) // 2] if latencies else None,
            latency_p99=latencies[len(latencies) * 99 // 100] if latencies else None,
            dead_letters=stats.dead_lettered,
            recent_dead_letters=list(stats.dead_letters)[::-1],
            collections=collections,
        )


def probe(problems: list[str]) -> web.Response:
    return web.Response(status=503 if problems else 200, text="\n".join(problems or ["ok"]) + "\n")


def summaries(engine: Engine, store: Store) -> list[Summary]:
    return list(map(views.summary, engine.collections.values()))
