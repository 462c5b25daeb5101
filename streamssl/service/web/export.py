"""Streams a collection's results or given labels, from every worker, as JSON Lines."""

import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import msgspec
from aiohttp import web

from streamssl.engine.collection import Collection
from streamssl.engine.views import results_by_id
from streamssl.results import Result
from streamssl.service.daemon import Daemon
from streamssl.service.errors import NotReadyError
from streamssl.service.web.exchange import with_collection
from streamssl.service.web.peers import Peers
from streamssl.service.web.replies import GivenLabel
from streamssl.storage.store import Store

log = logging.getLogger(__name__)

Row = TypeVar("Row", Result, GivenLabel)
# Results read in one turn of the writer thread. Ingestion goes on between turns.
TURN = 1000


class Export:
    def __init__(self, daemon: Daemon, peers: Peers) -> None:
        self._daemon, self._peers = daemon, peers

    async def results(self, request: web.Request) -> web.StreamResponse:
        return await stream(request, self._of_group(request, self._own_results, Result))

    async def labels(self, request: web.Request) -> web.StreamResponse:
        return await stream(request, self._of_group(request, self._own_labels, GivenLabel))

    async def _own_results(self, name: str) -> AsyncIterator[Sequence[Result]]:
        ids = await with_collection(self._daemon, name, lambda found, _: found.ids())
        for start in range(0, len(ids), TURN):
            read = partial(results_of, ids[start : start + TURN])
            yield await with_collection(self._daemon, name, read)

    async def _own_labels(self, name: str) -> AsyncIterator[Sequence[GivenLabel]]:
        yield await with_collection(self._daemon, name, given_labels)

    async def _of_group(
        self,
        request: web.Request,
        own: Callable[[str], AsyncIterator[Sequence[Row]]],
        kind: type[Row],
    ) -> AsyncIterator[Sequence[Row]]:
        """Every worker holds the labelled documents, so only an id's first row is kept."""
        urls, absent = self._peers.urls(request), None
        seen: set[str] = set()
        try:
            async for rows in own(request.match_info["collection"]):
                if urls:
                    seen.update(row.id for row in rows)
                yield rows
        except web.HTTPNotFound as error:
            absent = error
        decoder = msgspec.json.Decoder(kind)
        for url in urls:
            async with self._peers.repeat(request, url) as response:
                if response.ok:
                    absent, rest = None, b""
                    async for chunk in response.content.iter_any():
                        lines, _, rest = (rest + chunk).rpartition(b"\n")
                        rows = [row for row in decoder.decode_lines(lines) if row.id not in seen]
                        seen.update(row.id for row in rows)
                        yield rows
        if absent:
            raise absent


async def stream(
    request: web.Request, batches: AsyncIterator[Sequence[object]]
) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
    try:
        with suppress(ConnectionError):  # the reader has gone
            async for rows in batches:
                await response.prepare(request)
                await response.write(msgspec.json.Encoder().encode_lines(rows))
    except (NotReadyError, web.HTTPNotFound) as error:
        if not response.prepared:
            raise
        # It is too late for a status. A reply that breaks off cannot pass for a whole one.
        log.warning("An export was cut short: %s", error)
        if request.transport:
            request.transport.close()
    return response


def results_of(ids: list[str], collection: Collection, _: Store) -> list[Result]:
    return results_by_id(collection, ids)


def given_labels(collection: Collection, store: Store) -> list[GivenLabel]:
    """Overrides add those that wait for their document, and those that say "no label"."""
    overrides = {label.id: label.label for label in store.labels(collection.name)}
    labels = overrides | collection.given_labels()
    return [GivenLabel(id, collection.name, label) for id, label in labels.items()]
