"""Tunes a Gaussian kernel's σ on the given labels."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from streamssl.arrays import Array, shares
from streamssl.graph.nearest import Lists
from streamssl.graph.weights import listed_pairs, weigh
from streamssl.propagation.problem import Problem, places_in_class

FOLDS = 4
FACTORS = (1 / 2, 1 / 3, 1, 1 / 4, 1 / 6)  # of the median distance; on a tie the first wins


def tune_sigma(problem: Problem, lists: Lists, profile: Array, others: sp.csr_array) -> float:
    """Return the σ that best recovers hidden labels. `others` holds the edges that σ leaves be."""
    size = problem.weights.shape[0]
    pairs = listed_pairs(lists, np.arange(size))
    if not len(pairs):
        return 0.0
    median = float(np.median(lists.distances[np.arange(len(profile) - 1) < lists.sizes[:, None]]))

    def recovered(sigma: float) -> float:
        near = sp.csr_array(
            (weigh(lists, pairs, profile, sigma, 0.0), tuple(pairs.T)), (size, size)
        )
        return _recovered(replace(problem, weights=near.maximum(near.T) + others))

    return max((factor * median for factor in FACTORS), key=recovered)


def _recovered(problem: Problem) -> float:
    """How many labels come back right when hidden. A class's only label is never hidden."""
    labels = problem.seeds.labels
    testable = labels @ (labels.sum(axis=0) > 1) > 0
    folds = places_in_class(labels) % FOLDS
    right = 0.0
    for fold in np.unique(folds[testable]):
        hidden = testable & (folds == fold)
        rest = problem.without(hidden)
        scores, _ = rest.solve(np.zeros((problem.weights.shape[0], labels.shape[1]), np.float32))
        guesses = shares(scores[problem.seeded[hidden]] / rest.class_masses())
        right += ((guesses * labels[hidden]).sum(axis=1) >= guesses.max(axis=1).clip(1e-9)).sum()
    return right
