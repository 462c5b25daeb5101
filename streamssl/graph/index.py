"""hnswlib, kept away from the calls that crash it."""

from concurrent.futures import Future
from typing import Any, NamedTuple

import hnswlib
import numpy as np

from streamssl.arrays import Array, Table, leaf
from streamssl.threads import SMALLEST_PART, helpers, in_parts

GENEROUS, GENEROUS_UP_TO = 3, 20_000  # proposals a neighbour, while vectors fit in the cache


class Effort(NamedTuple):
    links: int  # hnswlib's M
    build: int  # its ef_construction
    breadth: float  # proposals for each neighbour wanted, in a large index

    def proposals(self, neighbours: int, size: int) -> int:
        return max(round(neighbours * (GENEROUS if size <= GENEROUS_UP_TO else self.breadth)), 10)


# An index of shortened vectors ranks only roughly however hard it tries; words make up for it.
ROUGH, THOROUGH = Effort(6, 16, 0.8), Effort(12, 48, 2)


class Index(Table):
    """Proposes neighbours. A node is its own label, so a reused node reuses its entry.

    A batch is inserted by one helper thread while the engine goes on, which also makes the
    index the same in every run. Every other call waits for that thread first.
    """

    SAVED = ("state",)

    def __init__(self) -> None:
        self._index: Any = None
        self._adding: Future[None] | None = None

    @property
    def built(self) -> bool:
        return self._index is not None

    @property
    def nbytes(self) -> int:
        """About the size of `state`, which takes a copy to get."""
        return int(self._idle().index_file_size()) if self.built else 0

    def add(self, nodes: Array, sketches: Array, effort: Effort) -> None:
        if not self.built:
            self._index = hnswlib.Index("l2", sketches.shape[1])
            self._index.init_index(len(nodes) + 1, M=effort.links, ef_construction=effort.build)
        index = self._idle()
        needed = index.element_count + len(nodes)
        if needed > index.max_elements:  # an overfull add would insert only a part
            index.resize_index(needed * 3 // 2)
        if len(nodes) >= SMALLEST_PART:
            self._adding = helpers.submit(index.add_items, sketches, nodes, 1)
        elif len(nodes):
            index.add_items(sketches, nodes, 1)

    def remove(self, nodes: Array) -> None:
        for node in nodes.tolist():
            self._idle().mark_deleted(node)

    def drop(self) -> None:
        self._idle()
        self._index = None

    def propose(self, nodes: Array, sketches: Array, count: int, among_them: bool) -> Array:
        """Return `count` nodes near each sketch, or -1. Those not yet added can be among them."""
        index = self._idle()
        found = np.full((len(nodes), count), -1, np.int32)
        distances = np.full((len(nodes), count), np.inf, np.float32)

        def query(rows: slice) -> None:
            for most in (count, count // 2, 1):  # deletions may have cut a region off
                try:
                    found[rows, :most], distances[rows, :most] = index.knn_query(
                        sketches[rows], most, 1
                    )
                    break
                except RuntimeError:
                    continue
            if among_them:
                _let_in(
                    found[rows],
                    distances[rows],
                    centred[rows] @ centred.T,
                    squares[rows],
                    squares,
                    nodes,
                )

        centred = sketches - sketches.mean(axis=0)
        squares = np.square(centred).sum(axis=1)
        in_parts(query, len(nodes))
        return found

    @property
    def state(self) -> dict[str, Any] | None:
        return self._idle().__getstate__()[0] if self.built else None

    @state.setter
    def state(self, state: dict[str, Any] | None) -> None:
        self._index = state and hnswlib.Index(state)

    def _idle(self) -> Any:
        if self._adding:
            self._adding.result()
            self._adding = None
        return self._index


@leaf
def _let_in(
    found: Array, distances: Array, dots: Array, own: Array, squares: Array, nodes: Array
) -> None:
    """Replace each row's farthest proposals by nearer nodes of the batch."""
    for row in range(len(found)):
        farthest = found.shape[1] - 1
        limit = distances[row, farthest] - own[row]
        for column in range(len(nodes)):
            distance = squares[column] - np.float32(2) * dots[row, column]
            if distance < limit:
                found[row, farthest], distances[row, farthest] = nodes[column], distance + own[row]
                for place in range(found.shape[1]):
                    farthest = (
                        place if distances[row, place] > distances[row, farthest] else farthest
                    )
                limit = distances[row, farthest] - own[row]
