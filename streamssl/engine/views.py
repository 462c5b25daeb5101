"""A collection at a glance, from its published results. Each view is a few passes over arrays."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct, structs

from streamssl.arrays import Array
from streamssl.engine.collection import Collection
from streamssl.engine.publishing import INFERRED, SOURCES
from streamssl.graph.edges import LINK, REPLY
from streamssl.results import Result, Source, Summary

PERIODS = 48
CLASSES_DRAWN = 30
OTHER_CLASSES = "(other classes)"
CONFIDENCE_BINS = 20

Share = Annotated[float, Meta(ge=0, le=1)]


class Timeline(Struct, frozen=True):
    """`counts[k][b]` documents of `labels[k]` have a timestamp from `start + b·step` on."""

    start: float
    step: float
    labels: list[str | None]
    counts: list[list[int]]


class Filter(Struct, frozen=True, forbid_unknown_fields=True):
    """Which documents to list."""

    label: str | None = None
    source: Source | None = None
    least: Share = 0.0  # confidence
    most: Share = 1.0
    order: Literal["newest", "surest", "doubtful"] = "newest"
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=200)] = 25


def summary(collection: Collection) -> Summary:
    ledger, field, published = collection.ledger, collection.field, collection.published
    schedule, trust, guesses = collection.schedule, collection.graph.edges.trust, collection.guesses
    counts = np.bincount(published.labels[ledger.alive], minlength=1).tolist()
    given = np.bincount(field.given)[1:].tolist()
    return Summary(
        name=collection.name,
        method=collection.settings.method,
        documents=len(collection),
        unlabelled=counts[0],
        classes={name: n for name, n in zip(published.names, counts, strict=False) if name and n},
        given={name: n for name, n in zip(ledger.classes.names, given, strict=False) if n},
        waiting_labels=ledger.waiting_labels(),
        waiting_links=sum(collection.links.waiting.values()),
        queued=len(field.work) + len(published),
        residual=min(len(field.work) / max(len(collection), 1), 1.0),
        solves=schedule.solves,
        solved_at=schedule.solved_at,
        solve_seconds=schedule.seconds,
        checked_guesses=len(guesses),
        live_accuracy=sum(guesses) / len(guesses) if guesses else None,
        link_trust=float(trust[LINK]),
        reply_trust=float(trust[REPLY]),
    )


def timeline(collection: Collection) -> Timeline:
    nodes, names = collection.ledger.live_nodes, collection.published.names
    if not len(nodes):
        return Timeline(0.0, 1.0, [None], [[0] * PERIODS])
    moments, places = collection.ledger.timestamps[nodes], collection.published.labels[nodes]
    # A few stray dates go into the first and last periods, so as not to squeeze all the rest.
    start, end = np.quantile(moments, [0.005, 0.995], method="nearest").tolist()
    step = max((end - start) / PERIODS, 1.0)
    periods = np.clip((moments - start) / step, 0, PERIODS - 1).astype(np.int64)
    cells = np.bincount(places * PERIODS + periods, minlength=len(names) * PERIODS)
    counts = cells.reshape(len(names), PERIODS)
    sizes = counts.sum(axis=1)
    ranked = [place for place in np.argsort(-sizes, kind="stable") if place and sizes[place]]
    rows = [(names[place], counts[place]) for place in ranked[:CLASSES_DRAWN]]
    if rest := ranked[CLASSES_DRAWN:]:
        rows.append((OTHER_CLASSES, counts[rest].sum(axis=0)))
    rows.append((None, counts[0]))
    return Timeline(start, step, [name for name, _ in rows], [row.tolist() for _, row in rows])


def confidence_histogram(collection: Collection) -> list[int]:
    """The inferred labels in each of equal ranges of confidence."""
    published = collection.published
    inferred = published.confidences[collection.ledger.alive & (published.sources == INFERRED)]
    bins = np.minimum(inferred * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(np.int64)
    return list(np.bincount(bins, minlength=CONFIDENCE_BINS).tolist())


def browse(collection: Collection, wanted: Filter) -> tuple[int, list[Result]]:
    """Return how many documents match, and one page of them."""
    published = collection.published
    confidences = published.confidences
    match = collection.ledger.alive & (confidences >= wanted.least) & (confidences <= wanted.most)
    if wanted.label is not None:
        folded = wanted.label.strip().casefold()
        is_wanted = [name is not None and name.casefold() == folded for name in published.names]
        match &= np.array(is_wanted)[published.labels]
    if wanted.source is not None:
        match &= published.sources == SOURCES.index(wanted.source)
    nodes = np.flatnonzero(match)[::-1]
    keys = (collection.ledger.timestamps if wanted.order == "newest" else confidences)[nodes]
    ranked = _smallest(keys if wanted.order == "doubtful" else -keys, wanted.offset + wanted.limit)
    page = nodes[ranked[wanted.offset :]].astype(np.int32)
    # The list is filtered and sorted by what was published, so that is what it shows.
    return len(nodes), [
        structs.replace(
            result,
            label=published.names[published.labels[node]],
            confidence=round(float(confidences[node]), 4),
            source=SOURCES[published.sources[node]],
        )
        for node, result in zip(page, collection.results_of(page), strict=True)
    ]


def results_by_id(collection: Collection, ids: Sequence[str]) -> list[Result]:
    """The current results of those documents that still exist."""
    nodes = collection.ledger.nodes
    return collection.results_of(np.array([nodes[id] for id in ids if id in nodes], np.int32))


class Before:
    """The published labels at one moment, to count later what a label for `id` has changed."""

    def __init__(self, collection: Collection, id: str) -> None:
        self._node = collection.ledger.nodes[id]
        self._names = list(collection.published.names)
        self._labels = collection.published.labels.copy()
        self._digests = collection.ledger.digests * collection.ledger.alive

    def changed(self, collection: Collection) -> int:
        """Count the other documents that moved into or out of this one's old or new class.

        The stream goes on meanwhile, so new documents and unrelated changes are left out.
        """
        published, ledger = collection.published, collection.ledger
        nodes = np.flatnonzero(self._digests[: len(ledger.alive)])
        nodes = nodes[ledger.alive[nodes] & (ledger.digests[nodes] == self._digests[nodes])]
        codes = {name: code for code, name in enumerate({*self._names, *published.names})}
        then = np.array([codes[name] for name in self._names])[self._labels]
        now = np.array([codes[name] for name in published.names])[published.labels]
        own = [then[self._node], now[self._node]]
        concerned = np.isin(then[nodes], own) | np.isin(now[nodes], own)
        return int((concerned & (then[nodes] != now[nodes]) & (nodes != self._node)).sum())


def _smallest(keys: Array, count: int) -> Array:
    """The first `count` places of a stable sort, without sorting all the rest."""
    places = np.arange(len(keys))
    if count < len(keys):
        places = np.flatnonzero(keys <= np.partition(keys, count)[count])
    return places[np.argsort(keys[places], kind="stable")[:count]]
