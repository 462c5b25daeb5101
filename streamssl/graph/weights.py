"""The weight of an edge between nearest neighbours."""

import numpy as np

from streamssl.arrays import Array, compiled
from streamssl.graph.nearest import Lists, rank_of

ONE_SIDED = 0.15  # what is left of an edge that only one of its ends asked for
FAINTEST = 1e-12  # keeps a far outlier attached


def rank_profile(neighbours: int) -> Array:
    """Each rank's weight, then zero. It halves as the rank doubles: a bandwidth local to each
    node, in steps so that an insertion changes few weights."""
    halvings = np.log2(np.maximum(np.arange(neighbours), 1)).astype(int)
    return np.append(0.5 ** (halvings + 1), 0).astype(np.float32)


@compiled
def weigh(lists: Lists, pairs: Array, profile: Array, sigma: float) -> Array:
    """With a σ, w = exp(−d² / 2σ²). Without, w = 0.15·(a + b)/2 + 0.85·min(a, b), where a and b
    are the weights of the ranks that the two ends give each other."""
    weights = np.zeros(len(pairs), np.float32)
    for at in range(len(pairs)):
        node, other = pairs[at, 0], pairs[at, 1]
        there, back = rank_of(lists, node, other), rank_of(lists, other, node)
        a, b = profile[there], profile[back]
        if not sigma:
            weights[at] = ONE_SIDED * (a + b) / 2 + (1 - ONE_SIDED) * min(a, b)
        elif a or b:
            distance = min(
                lists.distances[node, there] if a else np.inf,
                lists.distances[other, back] if b else np.inf,
            )
            weights[at] = max(np.exp(-((distance / sigma) ** 2) / 2), FAINTEST)
    return weights


def listed_pairs(lists: Lists, nodes: Array) -> Array:
    """Return (node, neighbour) for every entry of the nodes' lists."""
    rows, ranks = np.nonzero(np.arange(lists.nodes.shape[1]) < lists.sizes[nodes, None])
    return np.column_stack([nodes[rows], lists.nodes[nodes[rows], ranks]]).astype(np.int32)
