"""One independent graph: takes a batch in, and says which results changed."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from streamssl.arrays import Array, Table, distinct
from streamssl.engine.ledger import Batch, Ledger
from streamssl.engine.linking import relink
from streamssl.engine.publishing import FORCED, INFERRED, Publication, Published
from streamssl.engine.reading import read, weigh_evidence
from streamssl.engine.schedule import Schedule
from streamssl.features.encoding import Encoder, Features, encode, has_content, load_encoder
from streamssl.features.static import StaticEncoder
from streamssl.graph.graph import Graph
from streamssl.graph.links import Links
from streamssl.messages import Deletion, Document, Message
from streamssl.propagation.field import Field, Seeds
from streamssl.propagation.lessons import Lesson
from streamssl.propagation.methods import Method
from streamssl.propagation.model import Model
from streamssl.results import Result
from streamssl.settings import Settings
from streamssl.threads import alongside

SWEEP_UPDATES = 1000  # node updates in one call, which bounds its time
UPDATES_PER_DOCUMENT = 5
WATCHED_GUESSES = 200
RESULTS_AT_ONCE = 10_000


class Collection(Table):
    PER_NODE = ("ledger", "graph", "field", "model", "published", "schedule")
    SAVED = ("links", "guesses")

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings = name, settings
        self.ledger = Ledger(two_classes_only=settings.method == "mincut")
        self.graph = Graph(settings)
        self.links = Links()
        self.field = Field(Method.of(settings))
        self.model = Model()
        self.published = Published()
        self.schedule = Schedule(settings.solve_interval)
        self.guesses: list[bool] = []  # whether the latest labels had been guessed right

    def __contains__(self, id: str) -> bool:
        return id in self.ledger.nodes

    def __len__(self) -> int:
        return len(self.ledger.nodes)

    def ids(self) -> list[str]:
        return list(self.ledger.nodes)

    def ids_of(self, nodes: Array) -> list[str]:
        return list(map(self.ledger.ids.__getitem__, nodes.tolist()))

    @property
    def busy(self) -> bool:
        return bool(len(self.field.work) or len(self.published))

    @property
    def empty(self) -> bool:
        return not self.ledger.nodes and not self.ledger.overrides

    @property
    def due(self) -> bool:
        return self.schedule.due(large_residual=2 * len(self.field.work) > len(self))

    def reserve(self, documents: int, reuse: bool = True) -> None:
        needed = len(self.ledger.ids) + max(documents - reuse * len(self.ledger.spare), 0)
        if needed > len(self.ledger.alive):
            self.grow(needed * 2)

    def record(self, message: Message, batch: Batch) -> Message | None:
        if self.settings.metric != "cosine" and isinstance(message, Document):
            self.graph.space.check(message.vector)
        return self.ledger.record(message, batch)

    def apply(self, batch: Batch) -> None:
        """Bring the graph and the scores in step with what the ledger has just recorded."""
        written, deleted = _nodes(batch.written), _nodes(batch.deleted)
        self.field.widen(len(self.ledger.classes.names))
        self.model.widen(self.field.width)
        self._place(batch, deleted)
        relink(self.links, self.graph.edges, self.ledger, batch)
        relabelled = self._seed(_nodes(batch.reseeded))
        older = _nodes(node for node in relabelled.tolist() if node not in batch.written)
        near = distinct(self.graph.edges.of(older)[1]) if len(older) else older
        self.field.follow(self.graph.edges)
        self.field.scores[deleted] = 0
        self.published.forget(deleted, list(batch.deleted.values()))
        self.published.mark(near, FORCED, first=True)  # whoever gives a label looks for its effect
        self.published.mark(written, FORCED, first=True)
        self.schedule.note(written, deleted)
        self.ledger.release(batch)
        first = [*batch.reseeded, *batch.written, *near.tolist()]
        alongside(len(written), lambda: self.weigh_evidence(written), lambda: self.sweep(first))

    def sweep(self, first: Sequence[int] = ()) -> None:
        """Update the `first` nodes, then a bounded share of the queued ones."""
        budget = SWEEP_UPDATES + UPDATES_PER_DOCUMENT * len(first)
        if first or len(self.field.work):
            self.published.mark(self.field.sweep(self.graph.edges, _nodes(first), budget))

    def weigh_evidence(self, nodes: Array) -> None:
        if self.field.method.name == "auto" and len(nodes):
            weigh_evidence(
                self, nodes, self.field.seeds(nodes).priors, self.graph.edges.matrix(nodes)
            )

    def advise(self, lessons: list[Lesson]) -> None:
        """Have the vector model averaged with these, which were learned from other documents."""
        self.model.advice, self.schedule.advised = lessons, True

    def publish(self, limit: int) -> Publication | None:
        """Look at up to `limit` documents, and return the results that are worth a write."""
        published, classes = self.published, list(self.ledger.classes.names)
        looked_at = published.next_due(limit)
        nodes = looked_at[self.ledger.alive[looked_at]]
        reading = read(self, nodes)
        rows, previous, relabelled = published.record(nodes, reading, classes)
        published.due[looked_at] = 0
        deleted, published.deleted, nodes = published.deleted, [], nodes[rows]
        if not deleted and not len(nodes):
            return None
        ids, moments = self.ids_of(nodes), self.ledger.timestamps[nodes]
        news = reading.pick(rows)
        return Publication(self.name, deleted, ids, classes, news, moments, previous, relabelled)

    def republish(self) -> None:
        self.published.mark(self.ledger.live_nodes, FORCED)

    def expired(self, now: float) -> list[Deletion]:
        days, most = self.settings.retain_days, self.settings.retain_documents
        if days is None and len(self) <= (most or len(self)):
            return []
        nodes = np.flatnonzero(self.ledger.alive & (self.field.given == 0))
        moments = self.ledger.timestamps[nodes]
        too_old = 0 if days is None else int((moments < now - days * 86400).sum())
        count = max(too_old, len(self) - (most or len(self)))
        if count < len(nodes):
            nodes = nodes[np.argpartition(moments, count)[:count]]
        return [Deletion(id=id, collection=self.name) for id in self.ids_of(nodes)]

    def result(self, id: str) -> Result | None:
        return self.results_of(_nodes([self.ledger.nodes[id]]))[0] if id in self else None

    def results(self) -> Iterator[Result]:
        """Every document's current result, in the order of arrival."""
        nodes = _nodes(self.ledger.nodes.values())
        for start in range(0, len(nodes), RESULTS_AT_ONCE):
            yield from self.results_of(nodes[start : start + RESULTS_AT_ONCE])

    def results_of(self, nodes: Array) -> list[Result]:
        return read(self, nodes).results(self.ids_of(nodes), self.name, self.ledger.classes.names)

    def given_labels(self) -> dict[str, str]:
        nodes, names = np.flatnonzero(self.field.given), self.ledger.classes.names
        return {self.ledger.ids[node]: names[self.field.given[node] - 1] for node in nodes}

    def encode(self, documents: Sequence[Document]) -> Features:
        return encode(documents, self._encoder())

    def _encoder(self) -> Encoder | None:
        """None for a producer's vectors, and for js, where an embedding is no distribution."""
        unused = self.ledger.vector_length or self.settings.metric == "js"
        return None if unused else load_encoder(self.settings.encoder)

    def _place(self, batch: Batch, deleted: Array) -> None:
        placed = {node: one for node, one in batch.written.items() if has_content(one)}
        emptied = np.concatenate([deleted, _nodes(batch.written.keys() - placed.keys())])
        self.graph.remove(emptied)
        if batch.reshaped:
            self.graph.remove(_nodes(placed))
            encoder, length = self._encoder(), self.ledger.vector_length
            leading = encoder.leading if isinstance(encoder, StaticEncoder) else None
            self.graph.space.shape(encoder.dimensions if encoder else length, leading, length > 0)
            self.model.adopt(None)
            self.schedule.void()
        if placed:
            self.graph.put(_nodes(placed), self.encode(list(placed.values())))

    def _seed(self, nodes: Array) -> Array:
        """Return the nodes whose given label changed."""
        if not len(nodes):
            return nodes
        seeds = Seeds(*np.zeros((2, len(nodes), self.field.width), np.float32))
        for row, node in enumerate(nodes.tolist()):
            if (column := self.ledger.given(node)) is not None:
                seeds.labels[row, column] = 1
                self._score_guess(node, column)
            else:  # a given label leaves no room for a prior
                for column, chance in self.ledger.priors.get(node, {}).items():
                    seeds.priors[row, column] = chance
        before = self.field.given[nodes]
        gone = self.field.set_seeds(nodes, seeds, self.graph.edges)
        self.published.mark(nodes, first=True)
        if len(gone):
            self.model.adopt(None)
            self.schedule.void()
            self.published.backlog = len(self.ledger.ids)
        relabelled: Array = nodes[before != self.field.given[nodes]]
        self.schedule.note_labels(len(relabelled))
        return relabelled

    def _score_guess(self, node: int, column: int) -> None:
        if self.published.sources[node] == INFERRED and not self.field.given[node]:
            guess = self.published.names[self.published.labels[node]]
            self.guesses.append(guess == self.ledger.classes.names[column])
            del self.guesses[:-WATCHED_GUESSES]


def _nodes(nodes: Iterable[int]) -> Array:
    return np.fromiter(nodes, np.int32)
