"""The weight of an edge between nearest neighbours."""

import numpy as np

from streamssl.arrays import Array, compiled
from streamssl.graph.nearest import Lists, rank_of
from streamssl.intrinsics import prefetch

ONE_SIDED = 0.15  # what is left of an edge that only one of its ends asked for
RELATED = 0.3
FAINTEST = 1e-12  # keeps a far outlier attached


def rank_profile(neighbours: int) -> Array:
    """Each rank's weight, then zero. It halves as the rank doubles: a bandwidth local to each
    node, in steps so that an insertion changes few weights."""
    halvings = np.log2(np.maximum(np.arange(neighbours), 1)).astype(int)
    return np.append(0.5 ** (halvings + 1), 0).astype(np.float32)


@compiled
def weigh(lists: Lists, pairs: Array, profile: Array, sigma: float, reach: float) -> Array:
    """With a σ, w = exp(−d² / 2σ²). Without, w = 0.15·(a + b)/2 + 0.85·min(a, b), where a and b
    are the weights of the ranks that the two ends give each other. That fades where the
    similarity 1 − d²/reach is faint, as when a small collection has nothing nearer to offer."""
    weights = np.zeros(len(pairs), np.float32)
    for at in range(len(pairs)):
        soon = min(at + 8, len(pairs) - 1)
        for end in range(2):
            prefetch(lists.nodes, pairs[soon, end], 0)
            prefetch(lists.distances, pairs[soon, end], 0)
        node, other = pairs[at, 0], pairs[at, 1]
        there, back = rank_of(lists, node, other), rank_of(lists, other, node)
        a, b = profile[there], profile[back]
        if not a and not b:
            continue
        distance = min(
            lists.distances[node, there] if a else np.inf,
            lists.distances[other, back] if b else np.inf,
        )
        if sigma:
            weights[at] = max(np.exp(-((distance / sigma) ** 2) / 2), FAINTEST)
        else:
            fade = min((1 - distance**2 / reach) / RELATED, 1.0) ** 3 if reach else 1.0
            weights[at] = fade * (ONE_SIDED * (a + b) / 2 + (1 - ONE_SIDED) * min(a, b))
    return weights


def listed_pairs(lists: Lists, nodes: Array) -> Array:
    """Return (node, neighbour) for every entry of the nodes' lists."""
    rows, ranks = np.nonzero(np.arange(lists.nodes.shape[1]) < lists.sizes[nodes, None])
    return np.column_stack([nodes[rows], lists.nodes[nodes[rows], ranks]]).astype(np.int32)
