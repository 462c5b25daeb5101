"""Sends a label through Kafka, like any producer's, and reports what it changed."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

import msgspec
from aiohttp import web
from msgspec import Struct

from streamssl.engine.collection import Collection
from streamssl.engine.views import Before
from streamssl.inputs.parse import Parser
from streamssl.messages import Label, RefusedError, Retraction
from streamssl.service.daemon import Daemon
from streamssl.service.web.exchange import ById, query, reply, require_document, with_collection
from streamssl.service.web.replies import Labelled
from streamssl.storage.store import Store

ARRIVAL_SECONDS = 5.0
# A collection under load is never idle, and a large one waits long for its next global solve.
# So the count is taken after this long at the latest.
SPREAD_SECONDS = 2.0
POLL_SECONDS = 0.03


class Body(Struct, frozen=True):
    label: Any


class Labelling:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon

    async def put(self, request: web.Request) -> web.Response:
        name, id = request.match_info["collection"], query(request, ById).id
        label = msgspec.json.decode(await request.read(), type=Body).label
        record = {"collection": name, "id": id, "label": label}
        message = Parser().record(record, received=time.time(), labels_only=True)
        if not isinstance(message, Label):
            raise RefusedError("`label` is empty: give a class, or null for no label")
        return reply(await self._send(message))

    async def retract(self, request: web.Request) -> web.Response:
        name, id = request.match_info["collection"], query(request, ById).id
        return reply(await self._send(Retraction(id=id, collection=name)))

    async def _send(self, message: Label | Retraction) -> Labelled:
        name, id = message.collection, message.id

        def prepare(collection: Collection, store: Store) -> tuple[Before, Label | None]:
            require_document(collection, id)
            return Before(collection, id), store.label(name, id)

        before, previous = await with_collection(self._daemon, name, prepare)
        await self._daemon.send(message)
        changed = None
        if await self._until(name, lambda _, store: holds(store, message), ARRIVAL_SECONDS):
            await self._until(name, has_spread, SPREAD_SECONDS)
            changed = await with_collection(self._daemon, name, lambda now, _: before.changed(now))
        return Labelled({"label": previous.label} if previous else None, changed)

    async def _until(
        self, name: str, condition: Callable[[Collection, Store], bool], seconds: float
    ) -> bool:
        deadline = time.monotonic() + seconds
        while not await with_collection(self._daemon, name, condition):
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(POLL_SECONDS)
        return True


def has_spread(collection: Collection, _: Store) -> bool:
    return not collection.busy and not collection.schedule.relabels


def holds(store: Store, message: Label | Retraction) -> bool:
    """Whether the store says what the message says. It keeps a class's first spelling."""
    stored = store.label(message.collection, message.id)
    if isinstance(message, Retraction) or stored is None:
        return isinstance(message, Retraction) and stored is None
    return (stored.label or "").casefold() == (message.label or "").casefold()
