"""A collection's linear system and its current solution."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from streamssl.arrays import Array, Table, any_in_row, enlarged
from streamssl.graph.edges import Edges
from streamssl.graph.rows import SIZE, Rows
from streamssl.intrinsics import LANES
from streamssl.propagation.methods import Method
from streamssl.propagation.sweeps import System, WorkList, disturb, sweep


class Seeds(NamedTuple):
    """What users said of some nodes: Y, one-hot where a label is given, and the priors P."""

    labels: Array
    priors: Array


class Field(Table):
    PER_NODE = ("scores", "given", "priors", "anchors", "sources", "strengths", "work", "touched")
    SAVED = ("masses", "prior_mass", "supports")

    def __init__(self, method: Method) -> None:
        self.method = method
        self.scores = np.zeros((0, 0), np.float32)  # X, a column for each class
        self.given = np.zeros(0, np.int32)  # the given class's column plus one, or zero
        self.priors = Rows()
        self.anchors = np.zeros(0, np.float32)
        self.sources = Rows()  # B
        self.strengths = np.zeros((0, 2))  # how much of B comes from the label, and the prior
        self.work = WorkList(method.tolerance)
        self.touched = np.zeros(0, np.bool_)  # equations that changed since the last solve began
        self.masses = np.zeros(0)
        self.prior_mass = 0.0
        self.supports = np.zeros(0, np.int64)  # labels and priors behind each class

    @property
    def width(self) -> int:
        return int(self.scores.shape[1])

    def widen(self, classes: int) -> None:
        if classes > self.width:
            width = -(-classes // LANES) * LANES
            self.scores = enlarged(self.scores, len(self.scores), width)
            self.masses, self.supports = (
                enlarged(self.masses, width),
                enlarged(self.supports, width),
            )

    def seeds(self, nodes: Array) -> Seeds:
        labels = np.zeros((len(nodes), self.width), np.float32)
        rows = np.flatnonzero(self.given[nodes])
        labels[rows, self.given[nodes[rows]] - 1] = 1
        bounds, columns, chances = self.priors.take(nodes)
        return Seeds(labels, sp.csr_array((chances, columns, bounds), labels.shape).toarray())

    def is_seed(self, nodes: Array) -> Array:
        return (self.given[nodes] > 0) | (self.priors.spans[nodes, SIZE] > 0)  # type: ignore[no-any-return]

    def set_seeds(self, nodes: Array, seeds: Seeds, edges: Edges) -> Array:
        """Replace some nodes' labels and priors. Return the classes that this leaves with none."""
        had = self.supports > 0
        self._tally(nodes, -1)
        self.given[nodes] = seeds.labels @ np.arange(1, self.width + 1)
        _put_dense(self.priors, nodes, seeds.priors)
        self._pull(nodes, edges)
        self.touched[nodes] = True
        gone = np.flatnonzero(had & (self.supports == 0))
        self.scores[:, gone], self.masses[gone] = 0, 0
        return gone

    def follow(self, edges: Edges) -> None:
        """Queue the work that the graph's latest changes call for."""
        shifts = edges.drain_shifts()
        self.touched[shifts.nodes] = True
        disturb(self._system(edges), self.work.queues, shifts)
        if self.method.name != "auto" or self.prior_mass:  # auto's labels ignore their degrees
            self.reseat(np.unique(shifts.nodes[self.is_seed(shifts.nodes)]), edges)

    def reseat(self, nodes: Array, edges: Edges) -> None:
        """Bring G and B in step with these seeds' degrees."""
        if len(nodes):
            before = self.strengths[nodes]
            self._tally(nodes, -1)
            self._pull(nodes, edges)
            self.work.push(nodes[(before != self.strengths[nodes]).any(axis=1)])

    def sweep(self, edges: Edges, first: Array, budget: int) -> Array:
        return sweep(self._system(edges), self.work.queues, first, budget)

    def class_masses(self) -> Array:
        return self.method.class_masses(self.masses, self.prior_mass, self.supports > 0)

    def _system(self, edges: Edges) -> System:
        leak, hard = self.method.leak, self.method.name == "mincut"
        pools = edges.rows.pool, self.sources.pool
        return System(pools[0], edges.trust, leak, self.anchors, pools[1], self.scores, hard)

    def _pull(self, nodes: Array, edges: Edges) -> None:
        self.anchors[nodes], self.strengths[nodes], sources = equations(
            self.method, edges.degrees(nodes), self.seeds(nodes)
        )
        _put_dense(self.sources, nodes, sources)
        self._tally(nodes, 1)

    def _tally(self, nodes: Array, sign: int) -> None:
        labels, priors = self.seeds(nodes)
        self.masses += sign * (self.strengths[nodes, 0] @ labels)
        self.prior_mass = max(self.prior_mass + sign * float(self.strengths[nodes, 1].sum()), 0)
        self.supports += sign * ((labels > 0) | (priors > 0)).sum(axis=0)


def equations(method: Method, degrees: Array, seeds: Seeds) -> tuple[Array, Array, Array]:
    """Return some nodes' anchors, the strengths of their labels and priors, and their rows of B."""
    pull = method.pull(degrees, any_in_row(seeds.labels), any_in_row(seeds.priors))
    sources = pull.label[:, None] * seeds.labels + pull.prior[:, None] * seeds.priors
    return pull.anchor, np.column_stack([pull.label, pull.prior]), sources


def _put_dense(rows: Rows, nodes: Array, values: Array) -> None:
    places = np.nonzero(values)
    bounds = np.searchsorted(places[0], np.arange(len(nodes) + 1))
    rows.put(nodes, bounds, places[1], values[places])
