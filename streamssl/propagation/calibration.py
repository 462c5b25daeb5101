"""Learns, from labels that were hidden, how far to believe each term of the logits."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from streamssl.arrays import Array
from streamssl.propagation.agreement import kappa
from streamssl.propagation.experts import GRAPH, MIX, VECTORS, WORDS

FIRMNESS = 6  # the precision of the Gaussian prior that holds each weight near its default
USUAL, DOUBT = 0.75, 20  # an agreement that is assumed, as if seen on this many documents


def default_weights(terms: Array, labels_per_class: float) -> Array:
    """The five terms' weights and the class sizes', from unlabelled documents' `terms`.

    Confidence is modest where labels are few, and where the graph and the self-trained models
    disagree: methods that differ often are often wrong.
    """
    by_models = terms[..., [VECTORS, WORDS]] @ MIX[[VECTORS, WORDS]]
    agreed = kappa(terms[..., GRAPH].argmax(axis=1), by_models.argmax(axis=1), np.ones(len(terms)))
    agreed = np.clip((len(terms) * agreed + DOUBT * USUAL) / (len(terms) + DOUBT), 0.05, 0.95)
    scale = 1.35 * np.sqrt(agreed / (1 - agreed)) * labels_per_class / (labels_per_class + 1)
    return np.append(scale * MIX, 1)


def calibrate(terms: Array, truth: Array, sizes: Array, defaults: Array) -> Array:
    """Fit a conditional logit to hidden labels' `terms` (label, class, term), each label
    weighted so that the classes count by their `sizes`."""
    importance = truth @ (sizes / np.maximum(truth.sum(axis=0), 1))
    importance *= importance.sum() / (importance**2).sum()
    log_sizes = np.broadcast_to(np.log(sizes)[:, None], (*truth.shape, 1))
    terms = np.concatenate([terms, log_sizes], axis=2)

    def weights(free: Array) -> Array:
        """One free number scales all five terms; the others move one weight each."""
        return np.append(np.exp(free[0]) * defaults[0] * (MIX + free[1:6]), 1 + free[6])

    def loss(free: Array) -> tuple[float, Array]:
        mix = weights(free)
        logs = log_softmax(terms @ mix, axis=1)
        slope = np.tensordot((np.exp(logs) - truth) * importance[:, None], terms, 2)
        chain = [slope[:5] @ mix[:5], *(slope[:5] * np.exp(free[0]) * defaults[0]), slope[5]]
        cost = FIRMNESS * free @ free / 2 - importance @ (logs * truth).sum(axis=1)
        return cost, np.array(chain) + FIRMNESS * free

    return weights(minimize(loss, np.zeros(7), jac=True, method="L-BFGS-B").x)
