"""Asks the other workers of a group, so that any worker can answer for all."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import msgspec
from aiohttp import ClientError, ClientResponse, ClientSession, ClientTimeout, hdrs, web
from aiohttp.typedefs import Handler
from yarl import URL

from streamssl.service.daemon import Daemon
from streamssl.service.errors import NotReadyError
from streamssl.service.web.status import Peer, Status

# A worker that is asked by another answers for itself alone.
FORWARDED = "X-Streamssl-Forwarded"
STATUS_SECONDS = 3.0
TIMEOUT = ClientTimeout(sock_connect=2, sock_read=20)


class Peers:
    def __init__(self, daemon: Daemon, token: str | None) -> None:
        self._daemon = daemon
        self._headers = {FORWARDED: "1"} | (
            {hdrs.AUTHORIZATION: f"Bearer {token}"} if token else {}
        )

    async def connected(self, app: web.Application) -> AsyncIterator[None]:
        async with ClientSession(headers=self._headers, timeout=TIMEOUT) as self._session:
            yield

    def urls(self, request: web.Request) -> list[str]:
        return [] if FORWARDED in request.headers else self._daemon.peers()

    @asynccontextmanager
    async def repeat(self, request: web.Request, url: str) -> AsyncIterator[ClientResponse]:
        """Makes the same request of the worker at `url`. Its answer is a success or a 404."""
        target = URL(url.rstrip("/") + request.rel_url.raw_path_qs, encoded=True)
        try:
            async with self._session.request(
                request.method, target, data=await request.read() or None, allow_redirects=False
            ) as response:
                if response.status not in (200, 404):
                    raise NotReadyError(f"the worker at {url} says: {await response.text()}")
                yield response
        except (ClientError, TimeoutError):
            raise NotReadyError(f"the worker at {url} does not answer") from None

    async def statuses(self, request: web.Request) -> list[Peer]:
        return await asyncio.gather(*(self._status(request, url) for url in self.urls(request)))

    async def _status(self, request: web.Request, url: str) -> Peer:
        try:
            async with asyncio.timeout(STATUS_SECONDS), self.repeat(request, url) as response:
                return Peer(url, msgspec.json.decode(await response.read(), type=Status))
        except msgspec.DecodeError:
            return Peer(url, None, f"the worker at {url} runs another version")
        except (NotReadyError, TimeoutError) as error:
            return Peer(url, None, str(error) or f"the worker at {url} does not answer")

    def wherever_held(self, handler: Handler) -> Handler:
        """Passes a request about a document that this worker lacks on to the one that has it."""

        async def handle(request: web.Request) -> web.StreamResponse:
            failure: Exception
            try:
                return await handler(request)
            except web.HTTPNotFound as error:
                failure = error
            for url in self.urls(request):
                try:
                    async with self.repeat(request, url) as response:
                        if response.ok:
                            body = await response.read()
                            return web.Response(body=body, content_type="application/json")
                except NotReadyError as error:
                    failure = error  # it may have the document, so "not found" would be a guess
            raise failure

        return handle
