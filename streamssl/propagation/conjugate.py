"""The global solver: conjugate gradients on all classes at once."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from streamssl.arrays import Array, any_in_row, compiled
from streamssl.intrinsics import add_row, prefetch
from streamssl.threads import NODES_A_PART, in_parts

MAX_STEPS = 2000


class Matrix(NamedTuple):
    """diag − W, with W in compressed rows."""

    bounds: Array
    others: Array
    weights: Array
    diagonal: Array


def solve(
    weights: sp.csr_array, diagonal: Array, sources: Array, start: Array, tolerance: float
) -> Array:
    """Solve (diag − W) X = B from `start`, in its precision, until no node's next Jacobi step
    is more than `tolerance` of its scores. Nodes with no path to a source get zeros."""
    reached = _reach(weights.indptr, weights.indices, any_in_row(sources))
    scores = start * reached[:, None]
    if reached.any():
        diagonal = np.where(reached, diagonal, 1).astype(scores.dtype)
        matrix = Matrix(weights.indptr, weights.indices, weights.data, diagonal)
        _conjugate_gradients(matrix, sources.astype(scores.dtype), scores, tolerance)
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


def _conjugate_gradients(matrix: Matrix, residual: Array, x: Array, tolerance: float) -> None:
    direction, product = np.zeros_like(x), np.empty_like(x)
    step, turn = np.ones((2, x.shape[1]), x.dtype)
    previous, floor = np.zeros(x.shape[1]), 0.0

    def multiply(vector: Array) -> Array:
        parts = in_parts(
            lambda rows: _multiply(matrix, vector, rows.start, product[rows]), len(x), NODES_A_PART
        )
        return np.sum(parts, axis=0)  # type: ignore[no-any-return]

    def advance(rows: slice) -> tuple[Array, float, float]:
        state = x[rows], residual[rows], direction[rows], product[rows]
        return _advance(*state, matrix.diagonal[rows], step, floor)

    def steer(rows: slice) -> None:
        _steer(direction[rows], residual[rows], matrix.diagonal[rows], turn)

    multiply(x)
    for _ in range(MAX_STEPS):
        sizes, errors, totals = zip(*in_parts(advance, len(x), NODES_A_PART), strict=True)
        if max(errors) <= tolerance:
            return
        floor = 1e-6 * sum(totals) / len(x)  # scores far below the mean are left to the sweeps
        size = np.sum(sizes, axis=0)
        _divide(size, previous, turn)
        in_parts(steer, len(x), NODES_A_PART)
        _divide(size, multiply(direction), step)
        previous = size


@compiled
def _multiply(matrix: Matrix, x: Array, first: int, product: Array) -> Array:
    """Write rows of (diag − W) x into `product`, and return each column of x times its own."""
    bounds, others, weights, diagonal = matrix
    dots, total = np.zeros(x.shape[1]), np.empty(x.shape[1], x.dtype)
    for row in range(len(product)):
        node, total[:] = first + row, 0
        for at in range(bounds[node], bounds[node + 1]):
            prefetch(x, others[min(at + 24, len(others) - 1)], 0)
            add_row(total, weights[at], x, others[at])
        for column in range(len(total)):
            product[row, column] = diagonal[node] * x[node, column] - total[column]
            dots[column] += np.float64(product[row, column]) * x[node, column]
    return dots


@compiled
def _advance(
    x: Array,
    residual: Array,
    direction: Array,
    product: Array,
    diagonal: Array,
    step: Array,
    floor: float,
) -> tuple[Array, float, float]:
    """Take a step. Return each column's residual size, the worst error and the total score."""
    size, worst, total = np.zeros(len(step)), 0.0, 0.0
    for node in range(len(x)):
        owed, held, inverse = 0.0, 0.0, 1 / np.float64(diagonal[node])
        for column in range(len(step)):
            x[node, column] += step[column] * direction[node, column]
            residual[node, column] -= step[column] * product[node, column]
            size[column] += inverse * residual[node, column] * residual[node, column]
            owed += abs(residual[node, column])
            held += abs(x[node, column])
        worst, total = max(worst, inverse * owed / (held + floor + 1e-30)), total + held
    return size, worst, total


@compiled
def _steer(direction: Array, residual: Array, diagonal: Array, turn: Array) -> None:
    for node in range(len(direction)):
        for column in range(len(turn)):
            ahead = residual[node, column] / diagonal[node]
            direction[node, column] = ahead + turn[column] * direction[node, column]


@compiled
def _divide(above: Array, below: Array, ratios: Array) -> None:
    """A column that has converged stands still."""
    ratios[:] = np.where(below > 0, above / below, 0)
