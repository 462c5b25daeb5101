"""The routes that read a collection."""

from collections.abc import Callable
from functools import partial

from aiohttp import web

from streamssl.engine.collection import Collection
from streamssl.engine.sample import sample_graph
from streamssl.engine.views import Filter
from streamssl.service.daemon import Daemon
from streamssl.service.web import pages
from streamssl.service.web.cache import Cache
from streamssl.service.web.exchange import ById, find_collection, query, reply, with_collection
from streamssl.storage.store import Store

View = Callable[[Collection, Store], object]


class Browsing:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._cache: Cache[object] = Cache(daemon)

    async def overview(self, request: web.Request) -> web.Response:
        updates = list(self._daemon.stats.recent_changes)
        return await self._polled(request, partial(pages.overview, updates))

    async def map(self, request: web.Request) -> web.Response:
        return await self._polled(request, lambda collection, _: sample_graph(collection))

    async def documents(self, request: web.Request) -> web.Response:
        return await self._fresh(request, partial(pages.listing, query(request, Filter)))

    async def review(self, request: web.Request) -> web.Response:
        return await self._fresh(request, partial(pages.questions, query(request, pages.Review)))

    async def document(self, request: web.Request) -> web.Response:
        return await self._fresh(request, partial(pages.explanation, query(request, ById).id))

    async def _fresh(self, request: web.Request, view: View) -> web.Response:
        return reply(await with_collection(self._daemon, request.match_info["collection"], view))

    async def _polled(self, request: web.Request, view: View) -> web.Response:
        name = request.match_info["collection"]
        return reply(
            await self._cache.get(
                request.path, lambda engine, store: view(find_collection(engine, name), store)
            )
        )
