"""Why a document has its scores.

They solve (L + G) X = B. The matrix is symmetric, so with (L + G) z = e_i, document i's scores
are Σ_j z_j B_j: one solve gives every labelled example's part in them.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, cg

from streamssl.arrays import Array
from streamssl.engine.collection import Collection
from streamssl.features.encoding import term_spellings
from streamssl.graph.edges import Edges
from streamssl.messages import Document

# The solve covers this many documents around i. In a larger collection it leaves out what comes
# by way of the others, so that each part is a lower bound.
REGION = 25_000
MAX_STEPS = 150
EXAMPLES = 6
NEIGHBOURS = 12
WORDS = 12
SMALLEST_SHARE = 1e-4


class Influence(NamedTuple):
    """A labelled example's share of a document's scores, and the documents between the two."""

    id: str
    share: float
    path: list[str]


def neighbours(collection: Collection, id: str) -> list[tuple[str, float]]:
    """The closest neighbours, each with its share of the document's edge weight."""
    node = np.array([collection.ledger.nodes[id]], np.int32)
    _, others, _, weights = collection.graph.edges.of(node)
    others, places = np.unique(others, return_inverse=True)  # a reply may be a neighbour too
    totals = np.bincount(places, weights)
    return [
        (collection.ledger.ids[others[place]], float(totals[place] / totals.sum()))
        for place in np.argsort(-totals)[:NEIGHBOURS]
        if totals[place] > 0
    ]


def influences(collection: Collection, id: str, region: int = REGION) -> list[Influence]:
    """The other labelled documents that weigh most on this one."""
    field, edges, ids = collection.field, collection.graph.edges, collection.ledger.ids
    nodes, weights = _region(edges, collection.ledger.nodes[id], region)
    labelled = np.flatnonzero(field.given[nodes])
    if not labelled.any():  # place 0 is the document itself
        return []
    diagonal = (1 + field.method.leak) * edges.degrees(nodes) + field.anchors[nodes]
    reach = _solve(weights, diagonal.astype(np.float64))

    # Results divide each class's scores by its mass, so the parts are divided likewise.
    worth = 1 / field.class_masses()
    examples = nodes[labelled]
    parts = reach[labelled] * field.strengths[examples, 0] * worth[field.given[examples] - 1]
    # Between global solves the scores may lag a little behind the exact sum.
    shares = parts / max(field.scores[nodes[0]] @ worth, parts.sum(), 1e-300)
    ranked = [k for k in np.argsort(-shares)[: EXAMPLES + 1] if labelled[k]]
    return [
        Influence(
            ids[examples[k]],
            float(shares[k]),
            [ids[nodes[step]] for step in _path(weights, reach, labelled[k])],
        )
        for k in ranked[:EXAMPLES]
        if shares[k] >= SMALLEST_SHARE
    ]


def telling_words(
    collection: Collection, document: Document, label: str
) -> list[tuple[str, float]]:
    """The document's words that speak most for a class, with their weights."""
    judge, column = collection.model.judge, collection.ledger.classes.columns.get(label.casefold())
    if judge is None or column not in judge.classes:
        return []
    weights = judge.word_weights(judge.classes.tolist().index(column)) * judge.basis.rarities
    places = {
        word: judge.basis.columns[term % len(judge.basis.columns)]
        for term, word in term_spellings(document).items()
    }
    telling = [
        (word, float(weights[at])) for word, at in places.items() if at >= 0 and weights[at] > 0
    ]
    return sorted(telling, key=lambda pair: -pair[1])[:WORDS]


def _region(edges: Edges, node: int, size: int) -> tuple[Array, sp.csr_array]:
    """Return up to `size` nodes around `node`, which comes first, and W among them."""
    places = np.full(len(edges.rows.spans), -1, np.int32)
    layer, layers, count = np.array([node], np.int32), [], 0
    while len(layer):
        places[layer] = np.arange(count, count + len(layer))
        layers.append(layer)
        count += len(layer)
        if count == size:
            break
        _, others, _, weights = edges.of(layer)
        pull = np.bincount(others, weights, len(places)) * (places < 0)
        layer = np.flatnonzero(pull).astype(np.int32)
        if count + len(layer) > size:
            layer = layer[np.argpartition(-pull[layer], size - count)[: size - count]]
    nodes = np.concatenate(layers)
    starts, others, _, weights = edges.of(nodes)
    inside = (places[others] >= 0) & (weights > 0)
    bounds = np.searchsorted(places[starts[inside]], np.arange(count + 1)).astype(np.int32)
    return nodes, sp.csr_array((weights[inside], places[others[inside]], bounds), (count, count))


def _solve(weights: sp.csr_array, diagonal: Array) -> Array:
    """Solve (diag − W) z = e_0, in y = √diag · z, where the matrix has a unit diagonal."""
    scale = (diagonal**-0.5).astype(np.float32)
    system = LinearOperator(
        weights.shape, lambda y: y - scale * (weights @ (scale * y)), dtype=np.float32
    )
    unit = np.zeros(len(diagonal), np.float32)
    unit[0] = 1
    y, _ = cg(system, scale * unit, rtol=1e-5, maxiter=MAX_STEPS)
    # One more Jacobi step gives clamped nodes, whose z is tiny, their full precision.
    return np.maximum((unit + weights @ (scale * y)) / diagonal, 0)  # type: ignore[no-any-return]


def _path(weights: sp.csr_array, reach: Array, place: int) -> list[int]:
    """The places between 0 and `place`, along the edges that carry most. z peaks at place 0."""
    path: list[int] = []
    while True:
        row = slice(*weights.indptr[place : place + 2])
        others = weights.indices[row]
        flows = weights.data[row] * (reach[others] - reach[place])
        place = others[flows.argmax()]
        if place == 0 or flows.max() <= 0:
            return path[::-1]
        path.append(place)
