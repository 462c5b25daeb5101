"""Per-document evidence, from linear models that each global solve refits."""

import numpy as np

from streamssl.arrays import Array, Table, enlarged
from streamssl.graph.graph import Graph


class Model(Table):
    PER_NODE = ("evidence",)

    def __init__(self) -> None:
        self.evidence = np.zeros((0, 0), np.float32)

    def widen(self, width: int) -> None:
        if width > self.evidence.shape[1]:
            self.evidence = enlarged(self.evidence, len(self.evidence), width)

    def drop(self, columns: Array) -> None:
        self.evidence[:, columns] = 0

    def forget(self) -> None:
        self.evidence[:] = 0

    def judge(self, graph: Graph, nodes: Array) -> None:
        self.evidence[nodes] = 0
