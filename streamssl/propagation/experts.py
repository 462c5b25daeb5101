"""Three linear models of the classes, and the self-training that fits them."""

from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from streamssl.arrays import Array, shares, unit_rows
from streamssl.propagation.corpus import Corpus, sampled
from streamssl.threads import alongside

ROUNDS = 3
SHARPNESS = 4  # of the guesses that the next round learns from
HEAD_START = 2.5  # the supervised model's weight in the first guess
PENALTY = 0.3
VECTOR_PART = 0.1  # of the supervised kernel
INTERCEPT = 10  # in that kernel, so large that the intercept goes nearly unpenalised
SHRINKAGE = 2
# Graph, supervised model, vector model, word model, neighbours' vote.
MIX = np.array([1, 0.5, 1, 1.7, 1], np.float32)
GRAPH, SUPERVISED, VECTORS, WORDS, VOTE = range(5)


class Examples(NamedTuple):
    nodes: Array
    classes: Array  # one-hot

    def pick(self, rows: Array) -> "Examples":
        return Examples(self.nodes[rows], self.classes[rows])


class Experts(NamedTuple):
    """Ridge regression on the given labels; then a linear discriminant on vectors and class
    profiles over words, both on the propagated labels."""

    ridge_vectors: Array
    ridge_words: Array
    intercepts: Array
    discriminant: Array
    offsets: Array
    profiles: Array
    baselines: Array
    scales: Array  # bring each model to a root mean square of one

    def opinions(self, corpus: Corpus) -> tuple[Array, Array, Array]:
        supervised = _supervised(corpus, self.ridge_vectors, self.ridge_words, self.intercepts)
        vectors = by_vectors(corpus, self.discriminant, self.offsets)
        words = _by_words(corpus.words @ self.profiles, self.baselines)
        return (
            supervised * self.scales[0] * np.maximum(corpus.word_shares, VECTOR_PART),
            vectors * self.scales[1],
            words * self.scales[2] * corpus.word_shares,
        )


class Training:
    """What every fit on one copy of a collection shares."""

    def __init__(self, corpus: Corpus, weights: sp.csr_array, originals: Array) -> None:
        self.corpus, self.originals = corpus, originals
        self.counted = np.zeros((weights.shape[0], 1), np.float32)  # a copy adds no knowledge
        self.counted[originals] = 1
        self._weights, self._degrees = weights, _degrees(weights)
        sample = corpus.vectors(sampled(originals))
        spread = (sample.T @ sample / len(sample)).astype(np.float64)
        shrinkage = SHRINKAGE * np.trace(spread) / max(len(spread), 1) + 1e-12
        self.precision = np.linalg.inv(spread + shrinkage * np.eye(len(spread))).astype(np.float32)
        self._leverage = float((self.precision * spread).sum())  # the mean of xᵀ·precision·x

    def around(self, values: Array) -> Array:
        """Each node's weighted mean of its neighbours' values."""
        return self._weights @ values / self._degrees  # type: ignore[no-any-return]

    def kernels(self, nodes: Array) -> tuple[Array, Array]:
        """The inner products among some documents: of their vectors, and of their words."""
        vectors, words = self.corpus.vectors(nodes), self.corpus.words[nodes]
        return vectors @ vectors.T, (words @ words.T).toarray()

    def fit(
        self, spread: Array, examples: Examples, log_sizes: Array
    ) -> tuple[Experts, list[Array], float]:
        """Self-train from the graph's logits. Return the models, the five terms of MIX as each
        document holds them before smoothing, and the size of their mix."""
        share, ridge = self.corpus.word_shares, self._ridge(examples)
        supervised = _supervised(self.corpus, *ridge)
        scales = np.array([1 / self._size(supervised), 1, 1], np.float32)
        logits = spread / self._size(spread) + HEAD_START * scales[0] * share * supervised
        supervised *= scales[0] * np.maximum(share, VECTOR_PART)
        fixed = spread + MIX[SUPERVISED] * supervised
        for _ in range(ROUNDS):
            guesses = softmax(logits * (SHARPNESS / self._size(logits)) + log_sizes, axis=1)
            guesses[examples.nodes] = examples.classes
            lessons = self.counted * guesses.max(axis=1, keepdims=True)  # the sure teach more
            (vector_model, vectors), (word_model, words) = alongside(
                len(guesses),
                partial(self._learn_vectors, guesses * lessons),
                partial(self._learn_words, guesses, lessons),
            )
            scales[1:] = 1 / self._size(vectors), 1 / self._size(words)
            vectors *= scales[1]
            words *= scales[2] * share
            own = (MIX[VECTORS] * vectors + MIX[WORDS] * words) / 2
            logits = fixed + own + self.around(own)
        experts = Experts._make((*ridge, *vector_model, *word_model, scales))
        return experts, [spread, supervised, vectors, words, guesses], self._size(logits)

    def smoothed(self, terms: list[Array], nodes: Array) -> Array:
        """The five terms as they reach some nodes, stacked on a last axis."""
        near = [neighbours_mean(self._weights[nodes], term) for term in terms[VECTORS:]]
        halves = [(terms[VECTORS + at][nodes] + near[at]) / 2 for at in range(2)]
        return np.stack([terms[GRAPH][nodes], terms[SUPERVISED][nodes], *halves, near[2]], -1)

    def _ridge(self, examples: Examples) -> tuple[Array, Array, Array]:
        """A class with more labels gets more noise on each, so that all classes weigh the same."""
        vectors, words = self.kernels(examples.nodes)
        kernel, counts = VECTOR_PART * vectors + words, examples.classes.sum(axis=0)
        surplus = examples.classes @ counts / counts.min() - 1
        penalties = PENALTY + surplus * (PENALTY + kernel.diagonal().mean())
        dual = np.linalg.solve(kernel + INTERCEPT + np.diag(penalties), centred(examples.classes))
        dual = dual.astype(np.float32)
        on_vectors = VECTOR_PART * self.corpus.vectors(examples.nodes).T @ dual
        return on_vectors, self.corpus.words[examples.nodes].T @ dual, INTERCEPT * dual.sum(axis=0)

    def _learn_vectors(self, members: Array) -> tuple[tuple[Array, Array], Array]:
        """Return the model, and its scores without each document's own part in its class."""
        members /= members.sum(axis=0) + 1e-9
        means = self.corpus.gather(members)
        discriminant = self.precision @ means
        offsets = (means * discriminant).sum(axis=0) / 2
        scores = by_vectors(self.corpus, discriminant, offsets, self._leverage * members)
        return (discriminant, offsets), scores

    def _learn_words(self, guesses: Array, lessons: Array) -> tuple[tuple[Array, Array], Array]:
        """The same. A profile's baseline is its mean score over the classes, large or small."""
        sizes = (lessons.T @ guesses)[0] + 1e-9
        contrasts = lessons * (guesses - sizes / sizes.sum())
        profiles, lengths = self.corpus.word_profiles(contrasts)
        scores = self.corpus.words @ profiles - contrasts * (self.corpus.worded / lengths)
        baselines = lessons[:, 0] * (guesses @ (1 / sizes)) @ scores / len(sizes)
        return (profiles, baselines), _by_words(scores, baselines)

    def _size(self, values: Array) -> float:
        return max(float(np.sqrt(np.square(values[sampled(self.originals)]).mean())), 1e-6)


def neighbours_mean(rows: sp.csr_array, values: Array) -> Array:
    """D⁻¹W · values, for some rows of W."""
    return rows @ values / _degrees(rows)  # type: ignore[no-any-return]


def _degrees(rows: sp.csr_array) -> Array:
    return np.maximum(rows.sum(axis=1), np.float32(1e-30))[:, None]  # type: ignore[no-any-return]


def graph_logits(scores: Array) -> Array:
    """Mass-normalised scores as logits."""
    return centred(np.log(shares(scores) + np.float32(1e-5)))


def centred(values: Array) -> Array:
    return values - np.einsum("ij->i", values)[:, None] / values.shape[1]  # type: ignore[no-any-return]


def _supervised(corpus: Corpus, on_vectors: Array, on_words: Array, intercepts: Array) -> Array:
    return corpus.project(on_vectors) + corpus.words @ on_words + intercepts  # type: ignore[no-any-return]


def by_vectors(
    corpus: Corpus, discriminant: Array, offsets: Array, own: Array | float = 0.0
) -> Array:
    return centred(corpus.project(discriminant) - offsets - own)


def _by_words(scores: Array, baselines: Array) -> Array:
    return unit_rows(centred(scores - baselines))
