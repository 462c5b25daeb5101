"""From scores and evidence to each class's chance, and to the chance that the top one is right."""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit, softmax

from streamssl.arrays import Array, any_in_row
from streamssl.propagation.experts import GRAPH, graph_logits
from streamssl.propagation.model import FIRST_CURVE, Curve, Judge
from streamssl.propagation.rare import belonging

BY_CHANCE = 1 / 8
MOST_RAISED = 0.3  # a tie between two classes stays in doubt, however dense they are there
FLATTEST = 0.5  # the least slope, so that a remote document always sinks
FIRMNESS = 2  # holds the slope near its first value while documents are few
REMOTE = 0.1  # of the mean density: a document below it has no say in the curve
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


def confidences(chances: Array, densities: Array, curve: Curve) -> Array:
    """The chances assume that a document has one of the classes. How much of the top class's
    score reaches it says whether it does, so confidence rises with log density + logit(p) / 8."""
    chance, density = _top(chances, densities)
    if chances.shape[1] == 1:
        return chance
    return _confidence(chance, _standing(chance, density), curve)


def fit_curve(chances: Array, densities: Array) -> Curve:
    """Take the slope that best predicts the calibrated top chances, and keep their mean."""
    chance, density = _top(chances.astype(np.float64), densities)
    near = density > REMOTE * density.mean()
    if chances.shape[1] == 1 or not near.any():
        return FIRST_CURVE
    chance, standing = chance[near].clip(0, 0.99), _standing(chance[near], density[near])

    def loss(curve: Array) -> tuple[float, Array]:
        odds, moved = curve[0] * standing + curve[1], curve[0] - FIRST_CURVE[0]
        missed = expit(odds) - chance
        cost = (np.logaddexp(0, odds) - chance * odds).sum() + FIRMNESS * moved**2 / 2
        return cost, np.array([missed @ standing + FIRMNESS * moved, missed.sum()])

    slope = max(float(minimize(loss, FIRST_CURVE, jac=True, method="L-BFGS-B").x[0]), FLATTEST)

    def excess(offset: float) -> float:
        return float((_confidence(chance, standing, (slope, offset)) - chance).mean())

    return slope, float(brentq(excess, -1000, 1000, xtol=1e-3))


def _top(chances: Array, densities: Array) -> tuple[Array, Array]:
    top = np.arange(len(chances)), chances.argmax(axis=1)
    return chances[top], densities[top]


def _standing(chance: Array, density: Array) -> Array:
    return np.log(density + 1e-9) + BY_CHANCE * logit(chance.clip(1e-4, 1 - 1e-4))  # type: ignore[no-any-return]


def _confidence(chance: Array, standing: Array, curve: Curve) -> Array:
    rising = expit(curve[0] * standing + curve[1])
    return np.minimum(rising, chance + MOST_RAISED) * (chance > 0)  # type: ignore[no-any-return]
