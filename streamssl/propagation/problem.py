"""A copy of the whole linear system, to solve on another thread."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from streamssl.arrays import Array
from streamssl.propagation import conjugate
from streamssl.propagation.field import Seeds, equations
from streamssl.propagation.methods import Method
from streamssl.propagation.mincut import cut


@dataclass(frozen=True)
class Problem:
    method: Method
    weights: sp.csr_array
    seeded: Array  # the nodes that have a label or a prior
    seeds: Seeds

    def without(self, hidden: Array) -> "Problem":
        """The same problem with some seeds taken away, to test how well they are recovered."""
        seeds = Seeds(self.seeds.labels[~hidden], self.seeds.priors[~hidden])
        return replace(self, seeded=self.seeded[~hidden], seeds=seeds)

    def class_masses(self) -> Array:
        degrees = self.weights.sum(axis=1)[self.seeded]
        strengths = equations(self.method, degrees, self.seeds)[1]
        present = (self.seeds.labels + self.seeds.priors).sum(axis=0) > 0
        return self.method.class_masses(
            strengths[:, 0] @ self.seeds.labels, strengths[:, 1].sum(), present
        )

    def solve(self, start: Array, rough: bool = False) -> tuple[Array, Array]:
        """Return X, and the diagonal of L + G."""
        degrees = self.weights.sum(axis=1, dtype=np.float64)
        anchors, _, rows = equations(self.method, degrees[self.seeded], self.seeds)
        diagonal = self.method.diagonal(degrees)
        diagonal[self.seeded] += anchors
        sources = np.zeros_like(start)
        sources[self.seeded] = rows
        if self.method.name == "mincut":
            return cut(self.weights, sources), diagonal
        if self.method.name == "auto":  # its leak keeps the system well conditioned
            return conjugate.solve(
                self.weights, diagonal, sources, start, 2e-2 if rough else 2e-3
            ), diagonal
        start = start.astype(np.float64)
        if self.method.clamps:
            start[self.seeded] = rows / np.maximum(diagonal[self.seeded, None], 1e-30)
        scores = conjugate.solve(self.weights, diagonal, sources, start, 1e-7)
        return scores.astype(np.float32), diagonal


def places_in_class(labels: Array) -> Array:
    """Each label's place among those of its class."""
    return (labels.cumsum(axis=0) * labels).sum(axis=1).astype(int) - 1  # type: ignore[no-any-return]
