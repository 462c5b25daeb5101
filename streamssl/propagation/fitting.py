"""What `auto` refits at a global solve, always starting from the given labels alone."""

from typing import NamedTuple

import numpy as np

from streamssl.arrays import Array, any_in_row
from streamssl.propagation.calibration import calibrate, default_weights
from streamssl.propagation.corpus import sampled
from streamssl.propagation.experts import Examples, Experts, Training, graph_logits
from streamssl.propagation.problem import Problem, places_in_class
from streamssl.propagation.sizes import class_sizes

FOLDS = 3
MOST_EXAMPLES = 2500  # the kernels are square in these; the graph still spreads every label


class Fit(NamedTuple):
    experts: Experts
    terms: list[Array]
    size: float
    log_sizes: Array
    weights: Array


def fit(
    training: Training, problem: Problem, scores: Array, classes: Array, weights: Array | None
) -> Fit:
    """Fit the models for some classes. Without `weights`, learn them by hiding labels."""
    examples = _examples(problem, classes)
    sizes = class_sizes(training, examples)
    log_sizes = np.log(sizes).astype(np.float32)
    # The folds go first, so that their terms and the final ones are never in memory together.
    hidden = _validate(training, problem, scores, classes, sizes) if weights is None else None
    experts, terms, size = training.fit(_spread(problem, scores, classes), examples, log_sizes)
    if weights is None:
        sample = training.smoothed(terms, sampled(training.originals))
        weights = default_weights(sample, problem.seeds.labels.sum() / len(classes))
        if hidden:
            weights = calibrate(*hidden, sizes, weights)
    return Fit(experts, terms, size, log_sizes, weights)


def _examples(problem: Problem, classes: Array) -> Examples:
    labels = problem.seeds.labels[:, classes]
    everyone = Examples(problem.seeded, labels).pick(any_in_row(labels))
    stride = len(everyone.nodes) // MOST_EXAMPLES + 1
    return everyone.pick(places_in_class(everyone.classes) % stride == 0)


def _spread(problem: Problem, scores: Array, classes: Array) -> Array:
    return graph_logits(scores[:, classes] / problem.class_masses()[classes].astype(np.float32))


def _validate(
    training: Training, problem: Problem, scores: Array, classes: Array, sizes: Array
) -> tuple[Array, Array] | None:
    """Run the whole method again without each fold of the labels. Return the terms that reach
    the hidden documents and their classes, unless no class has a label to spare."""
    labels = problem.seeds.labels[:, classes]
    counts = labels.sum(axis=0)
    folds = np.where(
        labels @ (counts > 1) > 0, (places_in_class(labels) + labels.argmax(axis=1)) % FOLDS, -1
    )
    terms, truth = [], []
    for fold in np.unique(folds[folds >= 0]):
        hidden, rest = folds == fold, problem.without(folds == fold)
        spread = _spread(rest, rest.solve(np.zeros_like(scores), rough=True)[0], classes)
        _, found, size = training.fit(
            spread, _examples(rest, classes), np.log(sizes).astype(np.float32)
        )
        rows = np.flatnonzero(hidden)[:: hidden.sum() * FOLDS // MOST_EXAMPLES + 1]
        terms.append(training.smoothed(found, problem.seeded[rows]) / size)
        truth.append(labels[rows])
    return (np.concatenate(terms), np.concatenate(truth)) if terms else None
