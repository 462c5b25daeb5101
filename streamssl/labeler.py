"""The engine with no servers, for Python programs and for `streamssl label`."""

import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec

from streamssl.engine import Collection, Engine, Outcome, Publication, Solve, review, views
from streamssl.engine.prediction import predict
from streamssl.inputs.parse import Parser
from streamssl.messages import (
    BATCH_SIZE,
    DEFAULT_COLLECTION,
    Document,
    Message,
    RefusedError,
    Retraction,
)
from streamssl.results import Result, Summary
from streamssl.settings import Settings

if TYPE_CHECKING:
    from streamssl.engine.explain import Influence

Record = Mapping[str, Any]
Id = str | int
SOLVE_FROM = 1000  # a smaller collection is solved when somebody asks for its results
STALE = 0.5  # and any collection is, once it has changed by this share
SOLVE_LEAD = 0.4  # a background solve is merged once this share more has arrived


class Labeler:
    """Labels documents as they are added.

    >>> labeler = Labeler()
    >>> labeler.add([{"id": 1, "text": "bright asteroid", "label": "astronomy"},
    ...              {"id": 2, "text": "yellowstone denali", "label": "travel"},
    ...              {"id": 3, "text": "asteroid comet"}])
    >>> labeler.get(3).label
    'astronomy'
    """

    def __init__(
        self,
        settings: Settings | None = None,
        collections: Mapping[str, Settings] = {},
        **options: Any,
    ) -> None:
        """`options` are fields of Settings, such as `method="harmonic"`."""
        fields = msgspec.structs.asdict(settings or Settings()) | options
        self.engine = Engine(msgspec.convert(fields, Settings), collections)
        self._parser = Parser()
        self._solver = ThreadPoolExecutor(1, "solve")
        self._solving: dict[str, tuple[Solve, Future[None], float]] = {}

    def add(self, records: Record | Iterable[Record]) -> None:
        """Take messages of any kind. Raises RefusedError for bad ones, after taking the rest."""
        numbered = enumerate([records] if isinstance(records, Mapping) else records, 1)
        refused = []
        while batch := list(islice(numbered, BATCH_SIZE)):
            parsed = {}
            for number, record in batch:
                try:
                    parsed[number] = self._parse(record)
                except RefusedError as error:
                    refused.append((number, str(error)))
            numbers, outcome = list(parsed), self.apply(list(parsed.values()))
            refused += [(numbers[place], cause) for place, cause in outcome.refused]
        if refused:
            number, cause = min(refused)
            more = f" (and {len(refused) - 1} more refused)" if refused[1:] else ""
            raise RefusedError(f"message {number}: {cause}{more}")

    def label(self, id: Id, label: Id | None, collection: str = DEFAULT_COLLECTION) -> None:
        """Override a document's own label; with None, by no label."""
        self.add({"id": id, "label": label, "collection": collection})

    def retract(self, id: Id, collection: str = DEFAULT_COLLECTION) -> None:
        """Remove what `label` said."""
        self.apply([Retraction(id=str(id), collection=collection)])

    def delete(self, id: Id, collection: str = DEFAULT_COLLECTION) -> None:
        self.add({"id": id, "deleted": True, "collection": collection})

    def get(self, id: Id, collection: str = DEFAULT_COLLECTION) -> Result | None:
        return self.collection(collection).result(str(id))

    def results(self, collection: str | None = None) -> Iterator[Result]:
        """Every document's result: of one collection, or of all."""
        for name in [collection] if collection else list(self.engine.collections):
            yield from self.collection(name).results()

    def predict(self, item: str | Record, collection: str = DEFAULT_COLLECTION) -> Result:
        """Score a text, or a whole message, without adding it."""
        record = {"text": item} if isinstance(item, str) else item
        document = self._parse({"id": "new", "collection": collection, **record})
        if not isinstance(document, Document):
            raise RefusedError("predict needs content: text, title, html or vector")
        return predict(self.collection(document.collection), [document])[0]

    def suggest(self, count: int = 10, collection: str = DEFAULT_COLLECTION) -> list[Result]:
        """The documents most worth labelling next."""
        return review.suggest(self.collection(collection), count)

    def suspects(
        self, count: int = 10, collection: str = DEFAULT_COLLECTION
    ) -> list[tuple[Result, Result]]:
        """Given labels that look wrong, each beside what its neighbourhood says."""
        return review.suspects(self.collection(collection), count)

    def explain(self, id: Id, collection: str = DEFAULT_COLLECTION) -> "list[Influence]":
        """The labelled documents that weigh most on this one, each with the path to it."""
        from streamssl.engine.explain import influences  # SciPy's solvers are slow to import

        found = self.collection(collection)
        if str(id) not in found:
            raise KeyError(f"collection {collection} has no document {id!r}")
        return influences(found, str(id))

    def summary(self, collection: str = DEFAULT_COLLECTION) -> Summary:
        found = self.collection(collection)
        self.publish()
        return views.summary(found)

    def collection(self, name: str = DEFAULT_COLLECTION) -> Collection:
        """A collection that is ready to be read: solved, if it has new labels or has grown."""
        if name not in self.engine.collections:
            return Collection(name, self.engine.settings(name))
        found = self.engine.collections[name]
        schedule = found.schedule
        if schedule.relabels or schedule.changes > STALE * schedule.size:
            self._merge(name)
            self.engine.settle(name)
        return found

    def solve(self) -> None:
        """Solve globally, so that all results are exact."""
        for name in list(self._solving):
            self._merge(name)
        self.engine.settle()

    def apply(self, messages: Sequence[Message]) -> Outcome:
        """Take one batch of parsed messages. Solves go by counts, never by the clock."""
        outcome = self.engine.apply(messages)
        self.engine.apply(self.engine.expired(time.time()))
        for name in {message.collection for message in messages} & self.engine.collections.keys():
            found = self.engine.collections[name]
            if name in self._solving:
                if found.schedule.changes >= self._solving[name][2]:
                    self._merge(name)
            elif found.schedule.grown and len(found) >= SOLVE_FROM:
                solve, until = (
                    Solve(found, at_rest=False, rushed=True),
                    found.schedule.changes + SOLVE_LEAD * len(found),
                )
                self._solving[name] = solve, self._solver.submit(solve.run), until
        return outcome

    def publish(self) -> list[Publication]:
        """The results that changed enough since the last call."""
        return self.engine.publish(sys.maxsize)

    def _merge(self, name: str) -> None:
        if name in self._solving:
            solve, running, _ = self._solving.pop(name)
            running.result()
            self.engine.finish_solve(solve)

    def _parse(self, record: Record) -> Message:
        message = self._parser.record(record, received=time.time())
        assert message is not None  # only a file of labels has rows that say nothing
        return message
