"""The local solver: Gauss-Seidel on a work list that grows where the residual is large."""

from typing import NamedTuple

import numpy as np

from streamssl.arrays import Array, Table, enlarged, leaf
from streamssl.graph.edges import Shifts
from streamssl.graph.rows import Pool, entries
from streamssl.intrinsics import add_row, prefetch

# A node is updated when its scores could move by some tolerated share. Beyond this share it goes
# first, so that a new label never waits behind small ripples.
URGENT = 0.25
OWED, HELD = range(2)
HEAD, LENGTH = range(2)
FAINTEST = 1e-30  # below this, single precision gets slow and then fails


class System(NamedTuple):
    edges: Pool
    trust: Array
    leak: float
    anchors: Array
    sources: Pool
    scores: Array
    hard: bool  # a node takes one class whole, as in a cut


class Queues(NamedTuple):
    balances: Array
    queued: Array
    rings: Array
    cursors: Array
    tolerance: float


class WorkList(Table):
    """Two queues, urgent and ordinary. For each node, OWED bounds the size of its residual, and
    HELD is the size of its side of the equation at its last update."""

    PER_NODE = ("balances", "queued")
    SAVED = ("rings", "cursors")

    def __init__(self, tolerance: float) -> None:
        self.balances = np.zeros((0, 2), np.float32)
        self.queued = np.zeros((0, 2), np.bool_)
        self.rings = np.zeros((0, 2), np.int32)
        self.cursors = np.zeros((2, 2), np.int64)
        self.tolerance = tolerance

    def __len__(self) -> int:
        return int(self.cursors[:, LENGTH].sum())

    @property
    def queues(self) -> Queues:
        return Queues(self.balances, self.queued, self.rings, self.cursors, self.tolerance)

    def grow(self, capacity: int) -> None:
        for queue in range(2):
            self.rings[:, queue] = np.roll(self.rings[:, queue], -self.cursors[queue, HEAD])
        self.cursors[:, HEAD] = 0
        self.rings = enlarged(self.rings, max(capacity, len(self.rings)))
        super().grow(capacity)

    def push(self, nodes: Array) -> None:
        """Queue nodes whose residual is not known, behind the urgent ones."""
        amounts = np.maximum(self.balances[nodes, HELD] * np.float32(URGENT / 2), FAINTEST)
        _owe_all(self.queues, nodes.astype(np.int32), amounts)

    def reset(self, held: Array) -> None:
        """Forget all work, after a global solve has done it."""
        self.balances[:, OWED], self.balances[: len(held), HELD] = 0, held
        self.queued[:], self.cursors[:] = False, 0


@leaf
def disturb(system: System, queues: Queues, shifts: Shifts) -> None:
    """Changing w_ij by Δ changes i's residual by Δ·(x_j − x_i − leak·x_i)."""
    scores, (balances, queued, rings, cursors, tolerance) = system.scores, queues
    keep = np.float32(1 + system.leak)
    for at in range(len(shifts.nodes)):
        node, other, gap = shifts.nodes[at], shifts.others[at], np.float32(0)
        if shifts.amounts[at]:
            for column in range(scores.shape[1]):
                gap += abs(scores[other, column] - keep * scores[node, column])
            _owe(balances, queued, rings, cursors, tolerance, node, gap * abs(shifts.amounts[at]))


def sweep(system: System, queues: Queues, first: Array, budget: int) -> Array:
    """Set x_i = (b_i + Σ w_ij x_j) / (d_i + g_i) for the `first` nodes, then for at most `budget`
    queued ones. Return them all."""
    updated = np.empty(len(first) + budget, np.int32)
    total = np.empty(system.scores.shape[1], np.float32)
    return updated[: _sweep(system, queues, first, updated, total)]


@leaf
def _sweep(system: System, queues: Queues, first: Array, updated: Array, total: Array) -> int:
    edges, trust, leak, anchors, sources, scores, hard = system
    balances, queued, rings, cursors, tolerance = queues
    _, keys, values = edges
    count = 0
    while count < len(updated):
        node = first[count] if count < len(first) else _pop(queues)
        if node < 0:
            break
        total[:], degree, span = 0, np.float32(0), entries(edges, node)
        for at in span:
            prefetch(scores, keys[at] >> 2, 0)
            prefetch(balances, keys[at] >> 2, 0)
        for at in span:
            weight = values[at] * trust[keys[at] & 3]
            degree += weight
            add_row(total, weight, scores, keys[at] >> 2)
        for at in entries(sources, node):
            total[sources.keys[at]] += sources.values[at]
        diagonal = degree + leak * (degree if degree > 0 else 1) + anchors[node]
        held = np.float32(0)
        for column in range(len(total)):
            held += total[column]
        if hard and held > 0:
            add_row(total, 1e-6 * held, scores, node)  # a tie changes nothing
            winner = 0
            for column in range(len(total)):
                winner = column if total[column] > total[winner] else winner
            total[:] = 0
            total[winner] = diagonal
        step = np.float32(0)
        for column in range(len(total)):
            score = total[column] / diagonal if total[column] > FAINTEST else 0
            step += abs(score - scores[node, column])
            scores[node, column] = score
        balances[node, OWED], balances[node, HELD] = 0, held
        updated[count] = node
        count += 1
        for at in span:
            owed = step * values[at] * trust[keys[at] & 3]
            _owe(balances, queued, rings, cursors, tolerance, keys[at] >> 2, owed)
    return count


@leaf
def _pop(queues: Queues) -> int:
    """The next node that is still owed an update, or -1."""
    balances, queued, rings, cursors, tolerance = queues
    for queue in range(2):
        while cursors[queue, LENGTH]:
            node = rings[cursors[queue, HEAD], queue]
            cursors[queue, HEAD] = (cursors[queue, HEAD] + 1) % len(rings)
            cursors[queue, LENGTH] -= 1
            queued[node, queue] = False
            if balances[node, OWED] > tolerance * balances[node, HELD]:
                return int(node)
    return -1


@leaf
def _owe_all(queues: Queues, nodes: Array, amounts: Array) -> None:
    balances, queued, rings, cursors, tolerance = queues
    for at, node in enumerate(nodes):
        _owe(balances, queued, rings, cursors, tolerance, node, amounts[at])


@leaf
def _owe(
    balances: Array,
    queued: Array,
    rings: Array,
    cursors: Array,
    tolerance: float,
    node: int,
    amount: np.float32,
) -> None:
    owed = balances[node, OWED] + amount
    balances[node, OWED] = owed
    if owed > tolerance * balances[node, HELD]:
        queue = 0 if owed > URGENT * balances[node, HELD] else 1
        if not queued[node, queue]:
            queued[node, queue] = True
            rings[(cursors[queue, HEAD] + cursors[queue, LENGTH]) % len(rings), queue] = node
            cursors[queue, LENGTH] += 1
