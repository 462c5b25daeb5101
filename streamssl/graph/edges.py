"""The adjacency: symmetric weights, with one edge of each kind between two nodes at most."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from streamssl.arrays import Array, Table, compiled
from streamssl.graph.rows import Pool, Rows, entries

# An entry's key is `4 * neighbour + kind`, and its weight `value * trust[kind]`.
NEAR, COPY, LINK, REPLY = range(4)


class Shifts(NamedTuple):
    """Edges whose weight changed, each listed from both of its ends."""

    nodes: Array
    others: Array
    amounts: Array


class Edges(Table):
    PER_NODE = ("rows",)
    SAVED = ("trust", "totals")

    def __init__(self, link_weight: float) -> None:
        self.rows = Rows()
        self.trust = np.array([1, 1, link_weight, link_weight], np.float32)
        self.totals = np.zeros(4)  # of the values of each kind
        self._shifts = [Shifts(np.zeros(0, np.int32), np.zeros(0, np.int32), self.trust[:0])]

    @property
    def volume(self) -> float:
        """The sum of all degrees, or one where there are no edges."""
        volume = float(self.totals @ self.trust)
        return volume if volume > 1e-6 else 1.0

    def set(self, nodes: Array, others: Array, kinds: Array | int, values: Array | float) -> None:
        """Set edges in both directions. A value of zero removes one."""
        nodes, others = np.concatenate([[nodes, others], [others, nodes]], 1).astype(np.int32)
        both_kinds, both_values = np.empty(len(nodes), np.int32), np.empty(len(nodes), np.float32)
        both_kinds.reshape(2, -1)[:], both_values.reshape(2, -1)[:] = kinds, values
        changes = self.rows.assign(nodes, 4 * others + both_kinds, both_values)
        self.totals += np.bincount(both_kinds, changes, 4)
        self._shifts.append(Shifts(nodes, others, changes * self.trust[both_kinds]))

    def of(self, nodes: Array, *kinds: int) -> tuple[Array, Array, Array, Array]:
        """Return the nodes' edges of some kinds (default: all): node, other, kind and weight."""
        bounds, keys, values = self.rows.take(nodes)
        found = (
            np.repeat(nodes, np.diff(bounds)),
            keys >> 2,
            keys & 3,
            values * self.trust[keys & 3],
        )
        wanted = np.isin(found[2], kinds) if kinds else slice(None)
        return found[0][wanted], found[1][wanted], found[2][wanted], found[3][wanted]

    def matrix(self, nodes: Array) -> sp.csr_array:
        """Some rows of W."""
        bounds, keys, values = self.rows.take(nodes)
        parts = values * self.trust[keys & 3], keys >> 2, bounds
        return sp.csr_array(parts, (len(nodes), len(self.rows.spans)))

    def clear(self, nodes: Array, *kinds: int) -> None:
        self.set(*self.of(nodes, *kinds)[:3], 0.0)

    def degrees(self, nodes: Array) -> Array:
        return _degrees(self.rows.pool, self.trust, nodes)

    def drain_shifts(self) -> Shifts:
        """Return the changes since the last call."""
        shifts = Shifts(*map(np.concatenate, zip(*self._shifts, strict=True)))
        del self._shifts[1:]
        return shifts


def weight_matrix(bounds: Array, keys: Array, values: Array, trust: Array) -> sp.csr_array:
    """Return W from a copy of all the rows."""
    size = len(bounds) - 1
    parts = (values * trust[keys & 3], keys >> 2, bounds.astype(np.int32))
    weights = sp.csr_array(parts, shape=(size, size))
    weights.eliminate_zeros()
    return weights


@compiled
def _degrees(pool: Pool, trust: Array, nodes: Array) -> Array:
    degrees = np.zeros(len(nodes), np.float32)
    for row, node in enumerate(nodes):
        for at in entries(pool, node):
            degrees[row] += pool.values[at] * trust[pool.keys[at] & 3]
    return degrees
