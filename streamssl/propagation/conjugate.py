"""The global solver: conjugate gradients on all classes at once."""

import numpy as np
import scipy.sparse as sp

from streamssl.arrays import Array, any_in_row, compiled
from streamssl.intrinsics import add_row, prefetch

MAX_STEPS = 2000


def solve(
    weights: sp.csr_array, diagonal: Array, sources: Array, start: Array, tolerance: float
) -> Array:
    """Solve (diag − W) X = B from `start`, in its precision, until no node's next Jacobi step
    is more than `tolerance` of its scores. Nodes with no path to a source get zeros."""
    reached = _reach(weights.indptr, weights.indices, any_in_row(sources))
    scores = start * reached[:, None]
    if reached.any():
        diagonal = np.where(reached, diagonal, 1).astype(scores.dtype)
        residual = sources.astype(scores.dtype)
        graph = weights.indptr, weights.indices, weights.data
        _conjugate_gradients(*graph, diagonal, residual, scores, tolerance)
    return np.maximum(scores, 0, out=scores)  # type: ignore[no-any-return]


@compiled
def _reach(bounds: Array, others: Array, reached: Array) -> Array:
    queue, length = np.empty(len(reached), np.int32), reached.sum()
    queue[:length] = np.flatnonzero(reached)
    for head in range(len(queue)):
        if head == length:
            break
        for other in others[bounds[queue[head]] : bounds[queue[head] + 1]]:
            if not reached[other]:
                reached[other], queue[length] = True, other
                length += 1
    return reached


@compiled
def _multiply(
    bounds: Array, others: Array, weights: Array, diagonal: Array, x: Array, product: Array
) -> Array:
    """Write (diag − W) x into `product`, and return each column of x times its own."""
    dots, total = np.zeros(x.shape[1]), np.empty(x.shape[1], x.dtype)
    for node in range(len(x)):
        total[:] = 0
        for at in range(bounds[node], bounds[node + 1]):
            prefetch(x, others[min(at + 24, len(others) - 1)], 0)
            add_row(total, weights[at], x, others[at])
        for column in range(len(total)):
            product[node, column] = diagonal[node] * x[node, column] - total[column]
            dots[column] += np.float64(product[node, column]) * x[node, column]
    return dots


@compiled
def _conjugate_gradients(
    bounds: Array,
    others: Array,
    weights: Array,
    diagonal: Array,
    residual: Array,
    x: Array,
    tolerance: float,
) -> None:
    nodes, columns = x.shape
    direction, product = np.zeros_like(x), np.empty_like(x)
    _multiply(bounds, others, weights, diagonal, x, product)
    step, previous, floor = np.ones(columns, x.dtype), np.zeros(columns), 0.0
    for _ in range(MAX_STEPS):
        size, worst, total = np.zeros(columns), 0.0, 0.0
        for node in range(nodes):
            owed, held, inverse = 0.0, 0.0, 1 / np.float64(diagonal[node])
            for column in range(columns):
                x[node, column] += step[column] * direction[node, column]
                residual[node, column] -= step[column] * product[node, column]
                size[column] += inverse * residual[node, column] * residual[node, column]
                owed += abs(residual[node, column])
                held += abs(x[node, column])
            worst, total = max(worst, inverse * owed / (held + floor + 1e-30)), total + held
        if worst <= tolerance:
            return
        floor = 1e-6 * total / nodes  # scores far below the mean are left to the local sweeps
        turn = np.where(previous > 0, size / previous, 0).astype(x.dtype)
        for node in range(nodes):
            for column in range(columns):
                ahead = residual[node, column] / diagonal[node]
                direction[node, column] = ahead + turn[column] * direction[node, column]
        curvature = _multiply(bounds, others, weights, diagonal, direction, product)
        step, previous = np.where(curvature > 0, size / curvature, 0).astype(x.dtype), size
