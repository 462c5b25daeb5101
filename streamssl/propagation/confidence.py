"""From scores and evidence to each class's chance, and to the chance that the top one is right."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, softmax

from streamssl.arrays import Array, any_in_row
from streamssl.propagation.experts import GRAPH, graph_logits
from streamssl.propagation.model import Judge
from streamssl.propagation.rare import belonging

BY_CHANCE, BY_DENSITY = 0.3, 1.6
REMOTE = 0.1  # of the mean density: a document below it has no say in the offset
STANDS_OUT = 2  # before a lone class has a detector, it takes this many times its mean density


def class_chances(judge: Judge | None, densities: Array, evidence: Array, present: Array) -> Array:
    """`densities` are the `present` classes' scores, each scaled to average one."""
    reached = any_in_row(densities)[:, None]
    known = np.isin(present, judge.classes if judge else [])
    weight = 1.0
    if len(present) == 1:
        if judge and known.all():
            return reached * expit(belonging(evidence, judge.weights))  # type: ignore[no-any-return]
        return reached * expit(evidence + np.log(densities / STANDS_OUT + 1e-9))  # type: ignore[no-any-return]
    if known.sum() == 1:  # a detector's likeness means nothing beside a second class
        evidence = np.zeros_like(evidence)
    elif judge:
        weight = judge.weights[GRAPH]
        if not known.all():  # the models cannot speak against a class that they never saw
            evidence = evidence + ~known * evidence[:, known].max(axis=1, keepdims=True)
    return reached * softmax(weight * graph_logits(densities) + evidence, axis=1)  # type: ignore[no-any-return]


def confidences(chances: Array, densities: Array, offset: float) -> Array:
    """The chances assume that a document has one of the classes. How much of the top class's
    score reaches it says whether it does: logit c = 0.3·logit p + 1.6·log density + offset."""
    chance, density = _top(chances, densities)
    if chances.shape[1] == 1:
        return chance
    return _confidence(chance, density, offset)


def fit_offset(chances: Array, densities: Array) -> float:
    """The offset that keeps the mean confidence at the mean of the calibrated top chances."""
    chance, density = _top(chances, densities)
    near = density > REMOTE * density.mean()
    if chances.shape[1] == 1 or not near.any():
        return 0.0

    def excess(offset: float) -> float:
        return float((_confidence(chance, density, offset) - chance.clip(0, 0.99))[near].mean())

    return float(brentq(excess, -50, 50, xtol=1e-3))


def _top(chances: Array, densities: Array) -> tuple[Array, Array]:
    top = np.arange(len(chances)), chances.argmax(axis=1)
    return chances[top], densities[top]


def _confidence(chance: Array, density: Array, offset: float) -> Array:
    odds = BY_CHANCE * logit(chance.clip(1e-4, 1 - 1e-4)) + BY_DENSITY * np.log(density + 1e-9)
    return np.minimum(expit(odds + offset), np.sqrt(chance))  # type: ignore[no-any-return]
