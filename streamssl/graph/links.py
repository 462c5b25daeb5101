"""Links and replies as edges, whichever end arrives first."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from streamssl.arrays import Table
from streamssl.graph.edges import LINK, REPLY, Edges


def targets(links: Sequence[str], reply_to: str | None) -> dict[str, int]:
    """The kind of edge to each name."""
    return dict.fromkeys(links, LINK) | ({reply_to: REPLY} if reply_to else {})


class Links(Table):
    """A link names its target by id or URL, so it is kept by name and resolved on each change."""

    SAVED = ("outgoing", "waiting")

    def __init__(self) -> None:
        self.outgoing: dict[int, dict[str, int]] = {}  # node -> name -> kind
        self.waiting: dict[str, int] = {}  # names that no document has -> links to them
        self._incoming: dict[str, set[int]] = {}

    def restored(self) -> None:
        for node, targets in self.outgoing.items():
            for name in targets:
                self._incoming.setdefault(name, set()).add(node)

    def declare(self, node: int, links: Sequence[str], reply_to: str | None) -> set[str]:
        """Replace what a node links to. Return the names that it linked to before, or does now."""
        before = self.outgoing.pop(node, {})
        for name in before:
            self._incoming[name].remove(node)
            if not self._incoming[name]:
                del self._incoming[name]
        if after := targets(links, reply_to):
            self.outgoing[node] = after
        for name in after:
            self._incoming.setdefault(name, set()).add(node)
        return {*before, *after}

    def wanted(self, names: set[str]) -> set[str]:
        """Those of the names that some document links to."""
        return {name for name in names if name in self._incoming}

    def connect(
        self,
        edges: Edges,
        names_of: dict[int, list[str]],
        mentioned: Iterable[str],
        resolve: Callable[[str], int | None],
    ) -> None:
        """Draw the edges of these nodes anew, given the names that each may go by."""
        found: list[tuple[int, int | None, int]] = []
        for node, names in names_of.items():
            named = self.outgoing.get(node, {})
            found += [(node, resolve(name), kind) for name, kind in named.items()]
            for name in names:
                if name in self._incoming and resolve(name) == node:
                    found += [(node, one, self.outgoing[one][name]) for one in self._incoming[name]]
        for name in mentioned:
            self.waiting.pop(name, None)
            if name in self._incoming and resolve(name) is None:
                self.waiting[name] = len(self._incoming[name])
        edges.clear(np.fromiter(names_of, np.int32), LINK, REPLY)
        if joined := [edge for edge in found if edge[1] not in (None, edge[0])]:
            nodes, others, kinds = np.array(joined).T
            edges.set(nodes, others, kinds, 1.0)
