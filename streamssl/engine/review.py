"""What a person should look at next."""

import numpy as np
import scipy.sparse as sp

from streamssl.arrays import Array, unit_rows
from streamssl.engine.collection import Collection
from streamssl.engine.reading import infer, read
from streamssl.results import Result

POOL = 1200  # documents that stand for the whole collection
CHECKED = 2000  # given labels looked at in one call


def suggest(collection: Collection, count: int) -> list[Result]:
    """The documents most worth labelling next.

    Greedy facility location: each pick is the document that is most like the most uncertain
    documents, beyond how like they already are to a labelled document or to an earlier pick.
    """
    graph, given = collection.graph, collection.field.given
    pool = _thinned(np.flatnonzero(graph.searchable & (given == 0)), max(POOL, 2 * count))
    if not len(pool):
        return []
    labelled = _thinned(np.flatnonzero((graph.prints != 0) & (given > 0)), POOL)
    places = _surroundings(collection, np.concatenate([pool, labelled]))
    likeness = np.maximum(places[: len(pool)] @ places.T, 0) ** 2
    covered, likeness = likeness[:, len(pool) :].max(axis=1, initial=0), likeness[:, : len(pool)]
    doubt = (1.05 - read(collection, pool).confidences).astype(np.float32)
    picks: list[int] = []
    bounds = np.maximum(likeness - covered, 0) @ doubt
    while len(picks) < min(count, len(pool)):
        best = int(bounds.argmax())  # gains only shrink, so an old one is an upper bound
        bounds[best] = np.maximum(likeness[best] - covered, 0) @ doubt
        if bounds.argmax() == best:
            picks.append(best)
            covered, bounds[best] = np.maximum(covered, likeness[best]), -1
    return collection.results_of(pool[picks])


def suspects(collection: Collection, count: int) -> list[tuple[Result, Result]]:
    """Given labels that their neighbourhood contradicts, each beside what it says instead.

    A label colours its own neighbours, so this asks the ring of documents beyond them.
    """
    field, edges, lent = collection.field, collection.graph.edges, collection.model.lent
    nodes = _thinned(np.flatnonzero(field.given), CHECKED)
    near = _averaging(edges.matrix(nodes))
    ring = np.unique(near.indices)
    beyond = (near[:, ring] @ _averaging(edges.matrix(ring))).tocoo()
    beyond.data[beyond.col == nodes[beyond.row]] = 0
    reading = infer(collection, beyond @ field.scores, lent[nodes] + near @ lent)
    rows = np.flatnonzero((reading.labels >= 0) & (reading.labels != field.given[nodes] - 1))
    against = reading.confidences[rows] - reading.chances[rows, field.given[nodes[rows]] - 1]
    rows = rows[np.argsort(-against)[:count]]
    ids, classes = collection.ids_of(nodes[rows]), collection.ledger.classes.names
    instead = reading.pick(rows).results(ids, collection.name, classes)
    return list(zip(collection.results_of(nodes[rows]), instead, strict=True))


def _thinned(nodes: Array, most: int) -> Array:
    """A fixed scatter, so that labelling one document does not change who else is in it."""
    if len(nodes) <= most:
        return nodes
    return nodes[np.argpartition(nodes * 0.6180339887498949 % 1, most)[:most]]


def _averaging(rows: sp.csr_array) -> sp.csr_array:
    return sp.diags_array(1 / np.maximum(rows.sum(axis=1), 1e-30)) @ rows


def _surroundings(collection: Collection, nodes: Array) -> Array:
    """Each document's place, half its own and half its neighbours', seen from their centre."""
    space, near = collection.graph.space, _averaging(collection.graph.edges.matrix(nodes))
    ring = np.unique(near.indices)
    places = space.sketches(nodes) + near[:, ring] @ space.sketches(ring)
    return unit_rows(places - places.mean(axis=0))
