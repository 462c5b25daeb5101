"""Each document's prior under `auto`: the evidence of its own content and of its neighbours'."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, softmax

from streamssl.arrays import Array, Table, any_in_row, enlarged
from streamssl.propagation.corpus import Basis, Corpus
from streamssl.propagation.experts import (
    GRAPH,
    SUPERVISED,
    VECTORS,
    VOTE,
    WORDS,
    Experts,
    centred,
    graph_logits,
    neighbours_mean,
)
from streamssl.propagation.rare import SMOOTHING, Detector, belonging

FAMILIAR = 0.6  # confidence falls where the top class's density is below this share of the usual
STANDS_OUT = 2  # before a lone class has a detector, it takes this many times its average mass


class Judge(NamedTuple):
    """The models of the last global solve. `classes` are their columns."""

    classes: Array
    basis: Basis
    models: Experts | Detector
    weights: Array  # of the five terms, or a detector's line
    log_sizes: Array

    def opinions(self, corpus: Corpus) -> tuple[Array, Array]:
        """Return the documents' own logits, and those that they lend their neighbours."""
        if isinstance(self.models, Detector):
            likeness = self.models.likeness(corpus)
            return (1 - SMOOTHING) * likeness, SMOOTHING * likeness
        supervised, vectors, words = self.models.opinions(corpus)
        vote = softmax(vectors + words, axis=1)
        return self.mix([vote, supervised, vectors, words, vote])

    def mix(self, terms: list[Array]) -> tuple[Array, Array]:
        weights = self.weights
        half = (weights[VECTORS] * terms[VECTORS] + weights[WORDS] * terms[WORDS]) / 2
        own = half + weights[SUPERVISED] * terms[SUPERVISED] + self.log_sizes
        return own, half + weights[VOTE] * terms[VOTE]

    def word_weights(self, column: int) -> Array:
        """How much each column of t speaks for one of `classes`."""
        if isinstance(self.models, Detector):
            return self.models.on_words[:, 0]
        return centred(self.models.profiles)[:, column]


class Model(Table):
    PER_NODE = ("evidence", "lent")
    SAVED = ("stored_judge", "calibration", "calibrated_on", "usual_density")

    def __init__(self) -> None:
        self.evidence = np.zeros((0, 0), np.float32)
        self.lent = np.zeros((0, 0), np.float32)
        self.judge: Judge | None = None
        self.calibration: Array | None = None
        self.usual_density = 1.0  # of the densest class at a document
        self.calibrated_on = 0  # documents times labels

    @property
    def stored_judge(self) -> Judge | None:
        return self.judge

    @stored_judge.setter
    def stored_judge(self, stored: Judge | None) -> None:
        """A snapshot gives tuples back as lists."""
        if stored:
            classes, basis, models, weights, log_sizes = stored
            kind = Detector if len(classes) == 1 else Experts
            self.judge = Judge(classes, Basis(*basis), kind(*models), weights, log_sizes)

    def widen(self, width: int) -> None:
        if width > self.evidence.shape[1]:
            self.evidence = enlarged(self.evidence, len(self.evidence), width)
            self.lent = enlarged(self.lent, len(self.lent), width)

    def adopt(self, judge: Judge | None) -> None:
        self.judge, self.evidence[:], self.lent[:] = judge, 0, 0

    def weigh(self, nodes: Array, corpus: Corpus | None, priors: Array, near: sp.csr_array) -> None:
        """Give documents their evidence. `near` holds their rows of W."""
        own = prior_logits(priors)
        lent = own / 2
        if self.judge and corpus:
            opinions = self.judge.opinions(corpus)
            own[:, self.judge.classes] += opinions[0]
            lent[:, self.judge.classes] += opinions[1]
        self.lent[nodes] = lent
        self.evidence[nodes] = own + neighbours_mean(near, self.lent)

    def chances(self, densities: Array, evidence: Array, present: Array) -> tuple[Array, Array]:
        """Return the chance of each of the `present` classes, and of the top one being right.

        `densities` are scores that average one over the documents, for each class.
        """
        reached = any_in_row(densities)[:, None]
        known = np.isin(present, self.judge.classes if self.judge else [])
        if len(present) == 1:
            if self.judge and known.all():
                odds = belonging(evidence, self.judge.weights)
            else:
                odds = evidence + np.log(densities / STANDS_OUT + 1e-9)
            return reached * expit(odds), reached[:, 0] * expit(odds[:, 0])
        weight = 1.0
        if known.sum() == 1:  # a detector's logits mean nothing beside a second class
            evidence = np.zeros_like(evidence)
        elif self.judge:
            weight = self.judge.weights[GRAPH]
            if not known.all():  # the models cannot speak against a class that they never saw
                evidence = evidence + ~known * evidence[:, known].max(axis=1, keepdims=True)
        chances = reached * softmax(weight * graph_logits(densities) + evidence, axis=1)
        top = np.arange(len(chances)), chances.argmax(axis=1)
        familiarity = np.minimum(densities[top] / (FAMILIAR * self.usual_density), 1)
        return chances, chances[top] * familiarity


def prior_logits(priors: Array) -> Array:
    """A producer's prior as evidence; no prior, or no chance at all, gives zero."""
    return np.log1p(np.float32(100) * priors)
