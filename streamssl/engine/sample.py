"""A sample of the graph that is small enough to draw.

Few documents of a small sample are neighbours. So two of them are joined where short random walks
from each end up in the same places.
"""

import numpy as np
import scipy.sparse as sp
from msgspec import Struct

from streamssl.arrays import Array
from streamssl.engine.collection import Collection
from streamssl.engine.publishing import GIVEN
from streamssl.graph.edges import Edges

DOCUMENTS = 600
GIVEN_DOCUMENTS = 60
EDGES_EACH = 6
# A walk ignores steps less likely than this, which keeps a hub's many edges from multiplying.
FAINTEST_STEP = 0.005


class GraphSample(Struct, frozen=True):
    ids: list[str]
    labels: list[str | None]
    given: list[bool]
    edges: list[list[int]]  # pairs of places in `ids`


def sample_graph(collection: Collection) -> GraphSample:
    ledger, published = collection.ledger, collection.published
    live = ledger.live_nodes
    given = live[published.sources[live] == GIVEN]
    nodes = np.union1d(_steady_choice(live, DOCUMENTS), _steady_choice(given, GIVEN_DOCUMENTS))
    shape = len(nodes), len(ledger.alive)
    walks = sp.csr_array((np.ones(len(nodes), np.float32), (np.arange(len(nodes)), nodes)), shape)
    for _ in range(1 if len(live) < 10 * DOCUMENTS else 2):
        walks = _step(walks, collection.graph.edges)
    walks = walks.sqrt()
    return GraphSample(
        ids=[ledger.ids[node] for node in nodes],
        labels=[published.names[place] for place in published.labels[nodes]],
        given=(published.sources[nodes] == GIVEN).tolist(),
        edges=_strongest((walks @ walks.T).toarray()).tolist(),
    )


def _steady_choice(nodes: Array, count: int) -> Array:
    """Choose by a hash, so that the sample changes little as the collection grows."""
    if len(nodes) <= count:
        return nodes
    hashes = nodes.astype(np.uint32) * np.uint32(2654435761)
    hashes = (hashes ^ (hashes >> 15)) * np.uint32(2246822519)
    return nodes[np.argpartition(hashes, count)[:count]]


def _step(walks: sp.csr_array, edges: Edges) -> sp.csr_array:
    """One step of walks that stay where they are a fifth of the time."""
    size = walks.shape[1]
    nodes, others, _, weights = edges.of(np.unique(walks.indices).astype(np.int32))
    weights = np.sqrt(weights)  # or a reply's heavy edge would hide all the others
    chances = weights / np.maximum(np.bincount(nodes, weights, size)[nodes], 1e-30)
    kept = chances >= FAINTEST_STEP
    steps = sp.csr_array((chances[kept], (nodes[kept], others[kept])), (size, size), np.float32)
    return 0.2 * walks + 0.8 * (walks @ steps)


def _strongest(overlaps: Array) -> Array:
    """Each row's largest overlaps with other rows, as pairs with the smaller place first."""
    np.fill_diagonal(overlaps, 0)
    if len(overlaps) > EDGES_EACH:
        weaker = np.argpartition(-overlaps, EDGES_EACH, axis=1)[:, EDGES_EACH:]
        np.put_along_axis(overlaps, weaker, 0, axis=1)
    return np.argwhere(np.triu(overlaps + overlaps.T))
