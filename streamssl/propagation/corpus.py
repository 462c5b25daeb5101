"""Documents as the linear models see them: centred vectors x, and TF-IDF rows t."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from streamssl.arrays import Array, compiled
from streamssl.graph.measure import word_share
from streamssl.graph.vocabulary import rarity
from streamssl.threads import in_parts

CHUNK = 1024  # vectors are widened to float32 this many at a time, which stay in cache
SAMPLE = 8000  # enough for a mean and a covariance


class Basis(NamedTuple):
    """What turns stored features into x and t. It is fixed from one global solve to the next."""

    centre: Array
    scale: Array
    columns: Array  # each vocabulary bucket's column of t, or -1 for a word seen only once
    rarities: Array

    @classmethod
    def of(cls, vectors: Array, originals: Array, frequencies: Array) -> "Basis":
        sample = vectors[sampled(originals)].astype(np.float64)
        scale = 1 / (np.sqrt((sample**2).sum(axis=1).mean()) or 1)
        shared = frequencies > 1
        columns = np.where(shared, shared.cumsum() - 1, -1).astype(np.int32)
        rarities = rarity(frequencies[shared], len(originals)).astype(np.float32)
        return cls(sample.mean(axis=0).astype(np.float32), np.array(scale), columns, rarities)


class Corpus:
    def __init__(self, basis: Basis, vectors: Array, words: tuple[Array, Array, Array]) -> None:
        self._basis, self._vectors = basis, vectors
        rows = _tf_idf(*words, basis.columns, basis.rarities)
        self.words = sp.csr_array(rows, (len(vectors), len(basis.rarities)))
        self.worded = np.diff(self.words.indptr)[:, None] > 0  # t has length one, not zero
        self.word_shares = word_share(np.diff(words[0])).astype(np.float32)[:, None]

    def vectors(self, rows: Array | slice) -> Array:
        centred = self._vectors[rows].astype(np.float32) - self._basis.centre
        centred *= np.float32(self._basis.scale)
        return centred

    def project(self, weights: Array) -> Array:
        """x · weights, for every document."""
        weights = (weights * self._basis.scale).astype(np.float32)
        products = self._by_chunk(lambda _, vectors: vectors @ weights)
        return np.concatenate(products) - self._basis.centre @ weights  # type: ignore[no-any-return]

    def gather(self, memberships: Array) -> Array:
        """xᵀ · memberships."""
        sums = sum(self._by_chunk(lambda rows, vectors: memberships[rows].T @ vectors))
        centred = sums - np.outer(memberships.sum(axis=0, dtype=np.float64), self._basis.centre)
        return (centred.T * self._basis.scale).astype(np.float32)  # type: ignore[no-any-return]

    def word_profiles(self, contrasts: Array) -> tuple[Array, Array]:
        """For each column, the unit vector over words that tells its documents from the rest,
        and the length that it was divided by."""
        profiles = self.words.T @ contrasts
        lengths = np.maximum(np.sqrt(np.einsum("ij,ij->j", profiles, profiles)), 1e-6)
        return profiles / lengths, lengths

    def _by_chunk(self, work: Callable[[slice, Array], Array]) -> list[Array]:
        def widened(rows: slice) -> Array:
            return work(rows, self._vectors[rows].astype(np.float32))

        return in_parts(widened, max(len(self._vectors), 1), CHUNK)


def sampled(nodes: Array) -> Array:
    return nodes[:: len(nodes) // SAMPLE + 1]


@compiled
def _tf_idf(
    bounds: Array, terms: Array, values: Array, columns: Array, rarities: Array
) -> tuple[Array, Array, Array]:
    weights, places = np.empty(len(terms), np.float32), np.empty(len(terms), np.int32)
    ends, size = np.zeros(len(bounds), np.int32), 0
    for row in range(len(bounds) - 1):
        squares = 0.0
        for at in range(bounds[row], bounds[row + 1]):
            column = columns[terms[at] & (len(columns) - 1)]
            if column >= 0:
                weights[size], places[size] = values[at] * rarities[column], column
                squares += weights[size] ** 2
                size += 1
        weights[ends[row] : size] /= np.sqrt(squares)
        ends[row + 1] = size
    return weights[:size], places[:size], ends
