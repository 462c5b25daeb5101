"""The kNN graph, kept current as documents come and go."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from streamssl.arrays import Array, Table
from streamssl.features.encoding import Features
from streamssl.graph.edges import COPY, NEAR, Edges
from streamssl.graph.index import ROUGH, THOROUGH, Effort, Index
from streamssl.graph.measure import COSINE, word_share
from streamssl.graph.nearest import Found, Lists, forget, offer, search
from streamssl.graph.rows import SIZE
from streamssl.graph.space import Space, fingerprints
from streamssl.graph.weights import RELATED, listed_pairs, rank_profile, weigh
from streamssl.settings import Settings

EXACT_UP_TO = 1000  # below this, measuring every pair costs less than an index does
COPY_WEIGHT = 0.5
FIRST_LINK_WEIGHT = 2.0  # until a global solve has learned better


class Graph(Table):
    """Of documents with the same features, one is the original: it alone is searchable and has
    neighbours. The copies hang from it, ever more lightly, so a flood cannot outweigh the rest."""

    PER_NODE = ("space", "edges", "prints", "searchable", "copies", "nearest", "distances", "sizes")
    SAVED = ("index", "sigma")

    def __init__(self, settings: Settings) -> None:
        learned = settings.link_weight == "auto"
        self.space = Space(settings.metric)
        self.edges = Edges(FIRST_LINK_WEIGHT if learned else float(settings.link_weight))
        self.index = Index()
        self.profile = rank_profile(settings.neighbours)
        self.sigma = 0.0 if isinstance(settings.sigma, str) else float(settings.sigma)
        self.prints = np.zeros(0, np.int64)
        self.searchable = np.zeros(0, np.bool_)
        self.copies = np.zeros(0, np.int32)
        self.nearest = np.zeros((0, settings.neighbours), np.int32)
        self.distances = np.zeros((0, settings.neighbours), np.float32)
        self.sizes = np.zeros(0, np.int32)
        self._originals: dict[int, int] = {}

    def restored(self) -> None:
        nodes = np.flatnonzero(self.searchable)
        self._originals = dict(zip(self.prints[nodes].tolist(), nodes.tolist(), strict=True))

    @property
    def lists(self) -> Lists:
        return Lists(self.nearest, self.distances, self.sizes)

    @property
    def _effort(self) -> Effort:
        return ROUGH if self.space.leading else THOROUGH

    @property
    def _proposals(self) -> int:
        return self._effort.proposals(self.nearest.shape[1], len(self._originals))

    def put(self, nodes: Array, features: Features) -> None:
        """Insert documents, or move them where an edit changed their features."""
        features = self.space.stored_form(features)
        prints = fingerprints(features)
        moved = self.prints[nodes] != prints
        self.remove(nodes[moved])
        self.space.put(nodes, features)
        self.space.vocabulary.measure(nodes[~moved])
        self.prints[nodes] = prints
        self._attach(nodes[moved])

    def remove(self, nodes: Array) -> None:
        """Take documents' features out, and mend the lists that held them."""
        nodes = nodes[self.prints[nodes] != 0]
        if not len(nodes):
            return
        originals = nodes[self.searchable[nodes]]
        for fingerprint in self.prints[originals].tolist():
            del self._originals[fingerprint]
        self.space.vocabulary.count(originals, -1)
        if self.index.built:
            self.index.remove(originals)
        self.prints[nodes], self.searchable[nodes], self.sizes[nodes] = 0, False, 0
        self.space.erase(nodes)
        _, others, kinds, _ = self.edges.of(originals, NEAR, COPY)
        self.edges.clear(nodes, NEAR, COPY)
        self._mend(np.unique(others[(kinds == NEAR) & self.searchable[others]]))
        self._attach(others[(kinds == COPY) & (self.prints[others] != 0)][::-1])

    @contextmanager
    def visited(self, nodes: Array, features: Features) -> Iterator[tuple[Array, Array]]:
        """Hold documents on spare nodes, with no edges. Yield the pairs and weights of the
        edges that they would get."""
        self.space.put(nodes, self.space.stored_form(features))
        self.space.vocabulary.measure(nodes)
        try:
            if self.nearest.shape[1]:
                offer(self.lists, nodes, self._search(nodes), self.profile, False)
            pairs = listed_pairs(self.lists, nodes)
            yield pairs, weigh(self.lists, pairs, self.profile, self.sigma, self.space.reach)
        finally:
            self.sizes[nodes] = 0
            self.space.erase(nodes)

    def familiarity(self, nodes: Array, degrees: Array | None = None) -> Array:
        """One, falling towards zero where even the nearest neighbour is barely related. A long
        text goes by its words, where similarities are lower, so less is asked of it. Strong
        edges, such as a reply's, make up for it; visitors bring their `degrees`."""
        ratios = np.ones(len(nodes), np.float32)
        if self.space.metric == COSINE and self.space.vectors.shape[1]:
            rows = np.flatnonzero(self.sizes[nodes])
            likeness = 1 - self.distances[nodes[rows], :1].ravel() ** 2 / self.space.reach
            share = word_share(self.space.vocabulary.rows.spans[nodes[rows], SIZE])
            ratios[rows] = np.minimum(likeness / (RELATED * (1 - share)), 1)
        rows = np.flatnonzero(ratios < 1)
        strengths = self.edges.degrees(nodes[rows]) if degrees is None else degrees[rows]
        ratios[rows] = np.maximum(ratios[rows] ** 3, np.minimum(strengths, 1))
        return ratios

    def set_sigma(self, sigma: float) -> None:
        self.sigma = sigma
        self._reweigh(listed_pairs(self.lists, np.flatnonzero(self.searchable)))

    def _attach(self, nodes: Array) -> None:
        claim = self._originals.setdefault
        owners = np.array(list(map(claim, self.prints[nodes].tolist(), nodes.tolist())), np.int32)
        originals, copied = nodes[owners == nodes], owners != nodes
        self.searchable[originals], self.copies[originals] = True, 0
        if len(originals):
            self._insert(originals)
        if copied.any():
            self.space.vocabulary.measure(nodes[copied])
            weights = []
            for owner in owners[copied].tolist():
                self.copies[owner] = min(self.copies[owner] + 1, 10_000)
                weights.append(COPY_WEIGHT / self.copies[owner])
            self.edges.set(nodes[copied], owners[copied], COPY, np.array(weights))

    def _insert(self, nodes: Array) -> None:
        words = self.space.vocabulary
        outgrown = len(self._originals) >= 2 * words.counted
        everyone = np.flatnonzero(self.searchable).astype(np.int32) if outgrown else nodes
        if outgrown:
            words.recount(everyone)
        else:
            words.count(nodes, 1)
            words.measure(nodes)
        if not self.nearest.shape[1]:
            return
        if len(self._originals) <= EXACT_UP_TO // (2 if self.index.built else 1):
            self.index.drop()
            if outgrown:  # how rare a word is was a poor guess while documents were fewer
                nodes, self.sizes[everyone] = everyone, 0
                self.edges.clear(everyone, NEAR)
            found = self._search(nodes)
        else:
            found = self._index(nodes)
        self._reweigh(offer(self.lists, nodes, found, self.profile, True))

    def _index(self, nodes: Array) -> Found:
        """Search for nodes that are not in the index yet, then add them."""
        if not self.index.built:
            older = np.setdiff1d(np.flatnonzero(self.searchable), nodes)
            self.index.add(older, self.space.sketches(older), self._effort)
        sketches = self.space.sketches(nodes)
        proposed = self.index.propose(nodes, sketches, self._proposals, among_them=True)
        found = self._measure(nodes, proposed)
        self.index.add(nodes, sketches, self._effort)  # last: what follows needs only one core
        return found

    def _search(self, nodes: Array) -> Found:
        if not self.index.built:
            return self._measure(nodes, np.tile(np.flatnonzero(self.searchable), (len(nodes), 1)))
        sketches, count = self.space.sketches(nodes), self._proposals
        return self._measure(nodes, self.index.propose(nodes, sketches, count, among_them=False))

    def _measure(self, nodes: Array, proposed: Array) -> Found:
        points, proposed = self.space.points, proposed.astype(np.int32)
        return search(points, self.lists, self.searchable, nodes, proposed, self.index.built)

    def _mend(self, nodes: Array) -> None:
        """Refill lists that lost a neighbour, from the neighbours that they still have."""
        before = self.sizes[nodes]
        moved_up = forget(self.lists, nodes, self.searchable)
        nodes = nodes[self.sizes[nodes] < before]
        if self.index.built:
            listed = np.arange(self.nearest.shape[1]) < self.sizes[nodes, None]
            found = self._measure(nodes, np.where(listed, self.nearest[nodes], -1))
        else:
            found = self._search(nodes)
        refilled = offer(self.lists, nodes, found, self.profile, False)
        self._reweigh(np.concatenate([moved_up, refilled]))

    def _reweigh(self, pairs: Array) -> None:
        weights = weigh(self.lists, pairs, self.profile, self.sigma, self.space.reach)
        self.edges.set(pairs[:, 0], pairs[:, 1], NEAR, weights)
