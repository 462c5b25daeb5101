"""hnswlib, kept away from the calls that crash it."""

from typing import Any

import hnswlib
import numpy as np

from streamssl.arrays import Array, Table

LINKS, BUILD_EFFORT = 12, 32
THREADS_FROM = 64  # a smaller batch is not worth starting threads for


class Index(Table):
    """Proposes neighbours. A node is its own label, so a reused node reuses its entry."""

    SAVED = ("state",)

    def __init__(self) -> None:
        self._hnsw: Any = None

    @property
    def built(self) -> bool:
        return self._hnsw is not None

    def add(self, nodes: Array, sketches: Array, euclidean: bool) -> None:
        if self._hnsw is None:
            self._hnsw = hnswlib.Index("l2" if euclidean else "ip", sketches.shape[1])
            self._hnsw.init_index(2 * len(nodes), M=LINKS, ef_construction=BUILD_EFFORT)
        needed = self._hnsw.element_count + len(nodes)
        if needed > self._hnsw.max_elements:  # an overfull add would insert only a part
            self._hnsw.resize_index(needed * 3 // 2)
        self._hnsw.add_items(sketches, nodes, num_threads=_threads(nodes))

    def remove(self, nodes: Array) -> None:
        for node in nodes.tolist():
            self._hnsw.mark_deleted(node)

    def drop(self) -> None:
        self._hnsw = None

    def query(self, sketches: Array, count: int) -> Array:
        """Return `count` proposals a row, or fewer where deletions have cut a region off."""
        try:
            found, _ = self._hnsw.knn_query(sketches, count, num_threads=_threads(sketches))
        except RuntimeError:
            return self.query(sketches, count // 2) if count else np.zeros((len(sketches), 0))
        return np.asarray(found)

    @property
    def state(self) -> dict[str, Any] | None:
        return self._hnsw.__getstate__()[0] if self.built else None

    @state.setter
    def state(self, state: dict[str, Any] | None) -> None:
        self._hnsw = state and hnswlib.Index(state)


def _threads(batch: Array) -> int:
    return -1 if len(batch) >= THREADS_FROM else 1
