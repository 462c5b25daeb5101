"""The array types and growing tables that the numeric code shares."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with numba: cached on disk, without the GIL, and free to reorder sums."""
    return _jit(function, _nrt=True)


def leaf(function: Function) -> Function:
    """Compile a kernel that allocates nothing, and so can skip numba's atomic reference counts."""
    return _jit(function, _nrt=False)


def _jit(function: Function, **options: Any) -> Function:
    fastmath = {"reassoc", "contract", "nsz", "arcp"}
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fastmath, **options)
    return cast(Function, jit(function))


def enlarged(array: Array, *shape: int) -> Array:
    """Return a copy with its leading axes enlarged. The new zeros cost no memory until used."""
    larger = np.zeros(shape + array.shape[len(shape) :], array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger


def distinct(nodes: Array) -> Array:
    """np.unique, which for integers takes a hashing path ten times slower than this sort."""
    nodes = np.sort(nodes)
    return nodes[np.diff(nodes, prepend=-1) > 0]


def any_in_row(matrix: Array) -> Array:
    return cast(Array, matrix.any(axis=1))


def unit_rows(matrix: Array) -> Array:
    """Scale each row to length one, leaving rows of zeros as they are."""
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None]
    return cast(Array, matrix / np.where(lengths > 0, lengths, 1))


def shares(matrix: Array) -> Array:
    """Scale each row to sum to one, leaving rows of zeros as they are."""
    totals = matrix.sum(axis=1, keepdims=True)
    return cast(Array, matrix / np.where(totals > 0, totals, 1))


class Table:
    """State that grows with the documents, and that a snapshot holds."""

    PER_NODE: ClassVar[tuple[str, ...]] = ()  # arrays with a row for each node, and inner tables
    SAVED: ClassVar[tuple[str, ...]] = ()  # the other attributes that a snapshot holds

    def grow(self, capacity: int) -> None:
        for name in self.PER_NODE:
            part = getattr(self, name)
            if isinstance(part, Table):
                part.grow(capacity)
            else:
                setattr(self, name, enlarged(part, capacity))

    def restored(self) -> None:
        """Rebuild what a snapshot leaves out."""
