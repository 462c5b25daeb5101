"""What the handlers share: reading a request, finding its collection, and replying."""

from collections.abc import Callable
from typing import TypeVar

import msgspec
from aiohttp import web
from msgspec import Struct

from streamssl.engine import Engine
from streamssl.engine.collection import Collection
from streamssl.service.daemon import Daemon
from streamssl.storage.store import Store

T = TypeVar("T")
NAMES_SHOWN = 10


class ById(Struct, frozen=True):
    """An id may hold any character, so it goes in the query and not in the path."""

    id: str


def query(request: web.Request, kind: type[T]) -> T:
    return msgspec.convert(dict(request.query), kind, strict=False)


def reply(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")


async def with_collection(daemon: Daemon, name: str, work: Callable[[Collection, Store], T]) -> T:
    """Runs `work` on the writer thread."""
    return await daemon.call(lambda engine, store: work(find_collection(engine, name), store))


def find_collection(engine: Engine, name: str) -> Collection:
    if name not in engine.collections:
        known = ", ".join(sorted(engine.collections)[:NAMES_SHOWN]) or "none yet"
        raise web.HTTPNotFound(text=f"there is no collection {name!r}; the daemon has: {known}")
    return engine.collections[name]


def require_document(collection: Collection, id: str) -> None:
    if id not in collection:
        raise web.HTTPNotFound(text=f"collection {collection.name} has no document {id!r}")
