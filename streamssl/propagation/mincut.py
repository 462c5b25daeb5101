"""The exact s-t cut between two classes (Blum and Chawla 2001; Pang and Lee 2004)."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import breadth_first_order, connected_components, maximum_flow

from streamssl.arrays import Array

WHOLE = 2**29  # SciPy's flows are 32-bit integers


def cut(weights: sp.csr_array, sources: Array) -> Array:
    """Give each node one class, to minimise the weight of the edges between the classes plus
    each node's pull towards the class that it did not get. Return one-hot rows."""
    scores = np.zeros_like(sources)
    _, components = connected_components(weights, directed=False)
    reached = np.isin(components, components[sources.any(axis=1)])
    if reached.any():
        present = np.flatnonzero(sources.any(axis=0))
        first, second = present[0], present[-1]
        side = _source_side(weights, sources[:, first].astype(float) - sources[:, second])
        scores[reached, np.where(side, first, second)[reached]] = 1
    return scores


def _source_side(weights: sp.csr_array, lean: Array) -> Array:
    """A pull beyond all of a node's edges decides as well as any, so clamps stay in range."""
    size, bound = len(lean), 1.001 * weights.sum(axis=1) + 1e-9
    lean = np.clip(lean, -bound, bound)
    source, sink, nodes = size, size + 1, np.arange(size)
    ends = np.where(lean > 0, source, nodes), np.where(lean > 0, nodes, sink)
    edges = weights.tocoo()
    values = np.concatenate([edges.data, np.abs(lean)])
    whole = np.ceil(values * (WHOLE / max(values.max(), 1e-9))).astype(np.int32)
    places = np.concatenate([edges.row, ends[0]]), np.concatenate([edges.col, ends[1]])
    capacity = sp.csr_array((whole, places), shape=(size + 2, size + 2))
    capacity.sum_duplicates()
    spare = (capacity - maximum_flow(capacity, source, sink).flow) > 0
    return np.isin(nodes, breadth_first_order(spare, source, return_predecessors=False))
