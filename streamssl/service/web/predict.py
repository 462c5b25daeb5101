"""POST /predict: labels documents without adding them."""

import asyncio
import time
from itertools import groupby

from aiohttp import web

from streamssl.engine import Engine
from streamssl.engine.prediction import predict
from streamssl.inputs.values import decode_json
from streamssl.messages import Document, RefusedError
from streamssl.results import Result
from streamssl.service.daemon import Daemon
from streamssl.service.web.exchange import find_collection, reply
from streamssl.service.web.replies import MOST_PREDICTIONS

# Documents scored in one turn of the writer thread. Ingestion goes on between turns.
TURN = 100


class Predict:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon

    async def predict(self, request: web.Request) -> web.Response:
        """A message gets its result, and a list of messages a list."""
        documents, is_list = await asyncio.to_thread(self._parse, await request.read())
        results = []
        for _, run in groupby(documents, lambda document: document.collection):
            alike = list(run)
            for start in range(0, len(alike), TURN):
                results += await self._score(alike[start : start + TURN])
        return reply(results if is_list else results[0])

    async def _score(self, documents: list[Document]) -> list[Result]:
        def score(engine: Engine, _: object) -> list[Result]:
            return predict(find_collection(engine, documents[0].collection), documents)

        return await self._daemon.call(score)

    def _parse(self, body: bytes) -> tuple[list[Document], bool]:
        value = decode_json(body)
        records = value if isinstance(value, list) else [value]
        if len(records) > MOST_PREDICTIONS:
            raise RefusedError(f"send at most {MOST_PREDICTIONS:,} documents in one request")
        documents = []
        for number, record in enumerate(records, 1):
            place = f"item {number}: " if records is value else ""
            try:
                message = self._daemon.parser.record(
                    record, default_id=str(number), received=time.time()
                )
            except RefusedError as error:
                raise RefusedError(f"{place}{error}") from None
            if not isinstance(message, Document):
                raise RefusedError(f"{place}there is no text, title, html or vector to label")
            documents.append(message)
        return documents, records is value
