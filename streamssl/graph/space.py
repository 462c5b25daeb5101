"""Where the documents lie: their vectors and words, in the form that the metric needs."""

from typing import Any

import numpy as np

from streamssl.arrays import Array, Table, compiled, unit_rows
from streamssl.features.encoding import Features
from streamssl.graph.measure import COSINE, EUCLIDEAN, JS, UNIT, Points
from streamssl.graph.vocabulary import Vocabulary, rarity
from streamssl.messages import RefusedError

SKETCH_WIDTH = 256
LARGEST = 1e12  # sums of squares stay well within float32


class Space(Table):
    PER_NODE = ("vectors", "vocabulary")
    SAVED = ("metric", "leading")

    def __init__(self, metric: str) -> None:
        self._asked = metric
        self.metric = COSINE
        self.leading: int | None = None
        self.vectors: Array = np.zeros((0, 0), np.int16)
        self.vocabulary = Vocabulary(weigh_by_rarity=metric != "js")

    @property
    def points(self) -> Points:
        words = self.vocabulary
        return Points(
            self.metric,
            self.vectors,
            words.rows.pool,
            words.lengths,
            words.buckets,
            words.documents,
        )

    @property
    def reach(self) -> float:
        """The squared distance between unrelated documents; zero where there is no such thing."""
        return {COSINE: 2.0, JS: 1.0, EUCLIDEAN: 0.0}[self.metric]

    def shape(self, width: int, leading: int | None, produced: bool) -> None:
        """Prepare for vectors of this width, from a producer or from an encoder."""
        # An encoder's vectors have length one, where Euclidean distance is the cosine's own.
        metrics = {"cosine": COSINE, "euclidean": EUCLIDEAN if produced else COSINE, "js": JS}
        self.metric, self.leading = metrics[self._asked], leading
        dtype = np.float32 if width and self.metric != COSINE else np.int16
        self.vectors = np.zeros((len(self.vectors), width), dtype)

    def check(self, vector: bytes) -> None:
        """Refuse a producer's vector that the metric cannot measure."""
        values = np.frombuffer(vector, "<f4")
        if self._asked == "js" and (values < 0).any():
            raise RefusedError("the metric js compares distributions, but `vector` has negatives")
        if self._asked == "euclidean" and (np.abs(values) > LARGEST).any():
            raise RefusedError(
                f"the metric euclidean takes numbers up to {LARGEST:g}; scale `vector`"
            )

    def stored_form(self, features: Features) -> Features:
        vectors, words = features
        if self.metric == COSINE:
            vectors = np.rint(UNIT * unit_rows(vectors.astype(np.float64)))
        elif self.metric == JS:
            vectors = unit_rows(np.sqrt(vectors, dtype=np.float64)) ** 2
        if self.metric != JS:
            words = words._replace(counts=1 + np.log(words.counts))
        return Features(vectors.astype(self.vectors.dtype), words)

    def put(self, nodes: Array, features: Features) -> None:
        """Store features that are in stored form."""
        self.vectors[nodes] = features.vectors
        self.vocabulary.rows.put(nodes, *features.words)

    def erase(self, nodes: Array) -> None:
        self.vectors[nodes] = 0
        self.vocabulary.rows.spans[nodes] = 0

    def sketches(self, nodes: Array) -> Array:
        """Return the short vectors by which the index proposes neighbours."""
        vectors = self.vectors[nodes, : self.leading].astype(np.float32)
        if not vectors.shape[1]:
            words = self.vocabulary
            vectors = _fold_words(*words.rows.take(nodes), words.buckets, words.documents)
        elif self.metric == JS:
            vectors = np.sqrt(vectors)
        return vectors if self.metric == EUCLIDEAN else unit_rows(vectors)


def fingerprints(features: Features) -> Array:
    """Return a number for each document that is the same where the features are."""
    return _fingerprints(features.vectors.view(np.uint16), *features.words)


@compiled
def _fingerprints(vectors: Array, bounds: Array, terms: Array, counts: Array) -> Array:
    prints = np.empty(len(vectors), np.int64)
    for row in range(len(vectors)):
        total = 0
        for axis in range(vectors.shape[1]):
            total += _scramble(axis << 16 | vectors[row, axis])
        for at in range(bounds[row], bounds[row + 1]):
            total += _scramble(np.int64(terms[at]) << 32 | np.int64(256 * counts[at]))
        prints[row] = total | 1  # zero stands for no features
    return prints


@compiled
def _scramble(value: Any) -> Any:
    value = (value ^ value >> 29) * 0x3F58476D1CE4E5B9
    value = (value ^ value >> 31) * 0x14D049BB133111EB
    return value ^ value >> 32


@compiled
def _fold_words(
    bounds: Array, terms: Array, values: Array, buckets: Array, documents: int
) -> Array:
    """Project TF-IDF rows onto few axes, each term onto one with a sign of its own."""
    sketches = np.zeros((len(bounds) - 1, SKETCH_WIDTH), np.float32)
    for row in range(len(sketches)):
        for at in range(bounds[row], bounds[row + 1]):
            weight = values[at] * rarity(buckets[terms[at] & (len(buckets) - 1), 0], documents)
            sketches[row, terms[at] % SKETCH_WIDTH] += weight if terms[at] >> 30 else -weight
    return sketches
