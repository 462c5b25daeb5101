"""Each document's prior under `auto`: the evidence of its own content and of its neighbours'."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from streamssl.arrays import Array, Table, enlarged
from streamssl.propagation.corpus import Basis, Corpus
from streamssl.propagation.experts import (
    SUPERVISED,
    VECTORS,
    VOTE,
    WORDS,
    Experts,
    centred,
    neighbours_mean,
)
from streamssl.propagation.lessons import Lesson
from streamssl.propagation.rare import SMOOTHING, Detector

Curve = tuple[float, float]  # the slope and the offset of the confidence's logit
FIRST_CURVE = 1.6, 0.0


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
    SAVED = ("stored_judge", "calibration", "calibrated_on", "curve")

    def __init__(self) -> None:
        self.evidence = np.zeros((0, 0), np.float32)
        self.lent = np.zeros((0, 0), np.float32)
        self.judge: Judge | None = None
        self.calibration: Array | None = None
        self.curve = FIRST_CURVE
        self.calibrated_on = 0  # documents times labels
        self.relabels = 0  # since then
        self.lesson: Lesson | None = None  # what the last solve learned by itself
        self.advice: list[Lesson] = []  # lessons from other documents, for the next solve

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


def prior_logits(priors: Array) -> Array:
    """A producer's prior as evidence; no prior, or no chance at all, gives zero."""
    return np.log1p(np.float32(100) * priors)
