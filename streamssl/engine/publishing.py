"""Decides which results are worth publishing, and remembers what was."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, get_args

import numpy as np

from streamssl.arrays import Array, Table, distinct
from streamssl.results import Result, Source, Update

NONE, INFERRED, GIVEN = range(3)
SOURCES: tuple[Source, ...] = get_args(Source)
TOP_CLASSES = 5
NOTICEABLE = 0.1  # a smaller change of confidence is not worth a write
CLEAN, STALE, FORCED = range(3)


class Reading(NamedTuple):
    """Some documents' results, by column."""

    chances: Array
    labels: Array  # the class's column, or -1
    confidences: Array
    sources: Array

    def pick(self, rows: Array) -> "Reading":
        return Reading(*(column[rows] for column in self))

    def results(self, ids: list[str], collection: str, classes: list[str]) -> list[Result]:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        top = np.argsort(-self.chances, axis=1, kind="stable")[:, :TOP_CLASSES]
        chances = np.take_along_axis(self.chances, top, axis=1).astype(float).round(4)
        names = np.array([*classes, *[""] * self.chances.shape[1], None], object)
        scores = [
            dict(zip(row[:count], values, strict=False))
            for row, values, count in zip(
                names[top].tolist(), chances.tolist(), (chances > 0).sum(1).tolist(), strict=True
            )
        ]
        confidences = self.confidences.astype(float).round(4).tolist()
        rows = zip(ids, names[self.labels], confidences, scores, self.sources.tolist(), strict=True)
        return [
            Result(id, collection, label, confidence, scored, SOURCES[source], now)
            for id, label, confidence, scored, source in rows
        ]


@dataclass(frozen=True)
class Publication:
    """A collection's news. Apply `deleted` first: an id may have gone and come back."""

    collection: str
    deleted: list[str]
    ids: list[str]
    classes: list[str]
    reading: Reading
    timestamps: Array
    previous_labels: Array
    relabelled: Array

    def updates(self) -> list[Update]:
        results = self.reading.results(self.ids, self.collection, self.classes)
        columns = self.timestamps, self.previous_labels, self.relabelled
        return list(map(Update, results, *(column.tolist() for column in columns)))


class Published(Table):
    """Each document's last published result, and who is due for another look."""

    PER_NODE = ("labels", "confidences", "sources", "seen", "due")
    SAVED = ("names", "deleted", "backlog")

    def __init__(self) -> None:
        self.names: list[str | None] = [None]  # every class that a published result holds
        self.labels = np.zeros(0, np.int32)  # places in `names`; columns get reused too soon
        self.confidences = np.zeros(0, np.float32)
        self.sources = np.zeros(0, np.int8)
        self.seen = np.zeros(0, np.bool_)
        self.due = np.zeros(0, np.int8)
        self.deleted: list[str] = []
        self.backlog = 0  # every node below this is due as well, after the others
        self._queue: list[Array] = []

    def restored(self) -> None:
        self._queue = [np.flatnonzero(self.due)]

    def __len__(self) -> int:
        return sum(map(len, self._queue)) + len(self.deleted) + self.backlog

    def mark(self, nodes: Array, due: int = STALE, first: bool = False) -> None:
        if len(queued := nodes if first else nodes[self.due[nodes] == CLEAN]):
            self._queue.insert(0 if first else len(self._queue), queued)
        self.due[nodes] = np.maximum(self.due[nodes], due)

    def forget(self, nodes: Array, ids: list[str]) -> None:
        self.labels[nodes], self.sources[nodes], self.seen[nodes] = 0, NONE, False
        self.deleted += ids

    def next_due(self, limit: int) -> Array:
        queued = np.concatenate([np.zeros(0, np.int64), *self._queue])
        nodes, self._queue = queued[:limit], [queued[limit:]]
        start = max(self.backlog - (limit - len(nodes)), 0)
        older, self.backlog = np.arange(start, self.backlog), start
        return distinct(np.concatenate([nodes, older]))

    def record(
        self, nodes: Array, reading: Reading, classes: list[str]
    ) -> tuple[Array, Array, Array]:
        """Return the rows that moved enough, their labels before, and whether those changed."""
        labels = self._places(classes)[reading.labels]
        due, before = self.due[nodes], self.labels[nodes]
        relabelled = (labels != before) | (reading.sources != self.sources[nodes])
        relabelled |= ~self.seen[nodes]
        moved = np.abs(reading.confidences - self.confidences[nodes]) > NOTICEABLE
        rows = np.flatnonzero(relabelled | moved | (due == FORCED))
        self.labels[nodes], self.sources[nodes] = labels, reading.sources
        self.confidences[nodes[rows]], self.seen[nodes] = reading.confidences[rows], True
        return rows, np.array(self.names, object)[before[rows]], relabelled[rows]

    def _places(self, classes: list[str]) -> Array:
        """Each column's place in `names`, then the place of no label."""
        if new := [name for name in dict.fromkeys(classes) if name not in self.names]:
            held = np.bincount(self.labels, minlength=len(self.names))
            unused = [
                p for p, name in enumerate(self.names) if p and not held[p] and name not in classes
            ]
            for place in unused[: len(new)]:
                self.names[place] = new.pop()
            self.names += new
        places = {name: place for place, name in enumerate(self.names)}
        return np.array([*map(places.get, classes), 0])
