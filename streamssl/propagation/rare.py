"""One class from positive examples alone: the rest of the stream is its background."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_expit, logsumexp

from streamssl.arrays import Array
from streamssl.propagation.corpus import Corpus
from streamssl.propagation.experts import Training

FOLDS = 5
SMOOTHING = 0.6  # the neighbours' part of a document's score
STEPS = 4


class Detector(NamedTuple):
    """Likeness to the examples, as a logit for belonging with them."""

    on_vectors: Array
    on_words: Array
    offset: Array

    def logits(self, corpus: Corpus) -> Array:
        return corpus.project(self.on_vectors) + corpus.words @ self.on_words - self.offset  # type: ignore[no-any-return]


def fit_detector(training: Training, examples: Array) -> tuple[Detector, Array]:
    """Return the detector and every document's smoothed logit, as a column."""
    # Column 0 learns from all examples; each other hides a fold, to see how new ones would score.
    folds = 1 + np.arange(len(examples)) % FOLDS
    members = np.zeros((len(training.counted), 1 + FOLDS), np.float32)
    members[examples] = (folds[:, None] != np.arange(1 + FOLDS)) | (len(examples) == 1)
    detector, scores = _likeness(training, members)
    # The documents most like the examples then join them, as many again.
    ranked = np.where(members > 0, -np.inf, scores)[training.originals]
    extra = min(2 * len(examples), len(ranked) // 50)
    if extra:
        best = training.originals[np.argpartition(-ranked, extra, axis=0)[:extra]]
        members[best, np.arange(1 + FOLDS)] = 0.5
        members[examples] *= folds[:, None] != np.arange(1 + FOLDS) if examples[1:].size else 1
        detector, scores = _likeness(training, members)
    others = scores[np.setdiff1d(training.originals, examples), 0]
    if len(examples) < 3 or not len(others):
        slope, threshold = 4.0, float(scores[examples, 0].mean() + np.median(scores[:, 0])) / 2
    else:
        slope, threshold = _threshold(scores[examples, folds], others)
    on_vectors, on_words, offset = (slope * part[..., :1] for part in detector)
    logits = slope * (scores[:, :1] - threshold)
    return Detector(on_vectors, on_words, offset + slope * threshold), logits


def _likeness(training: Training, members: Array) -> tuple[Detector, Array]:
    """Contrast each column's members with all documents, and smooth that over the graph."""
    corpus, originals = training.corpus, training.originals
    members = members / members.sum(axis=0)
    on_vectors = training.precision @ corpus.gather(members)
    on_words = corpus.word_profiles(members - training.counted / len(originals))
    vectors, words = corpus.project(on_vectors), corpus.words @ on_words
    by_vectors, by_words = (1 / (part[originals].std(axis=0) + 1e-9) for part in (vectors, words))
    by_words *= np.sqrt(corpus.word_shares[originals].mean())
    own = scores = by_vectors * vectors + by_words * words
    for _ in range(STEPS):
        scores = (1 - SMOOTHING) * own + SMOOTHING * training.around(scores)
    mean, deviation = scores[originals].mean(axis=0), scores[originals].std(axis=0) + 1e-9
    parts = by_vectors * on_vectors, by_words * on_words, mean
    return Detector(*(part / deviation for part in parts)), (scores - mean) / deviation


def _threshold(hidden: Array, others: Array) -> tuple[float, float]:
    """Examples are a random draw of the class, so their scores have the density of all scores
    times p(s) = σ(slope·(s − threshold)). Return the posterior means of those two, given also
    that the documents ranked highest belong to the class."""
    counts, edges = np.histogram(others, 200)
    scores = (edges[1:] + edges[:-1]) / 2
    slopes = np.geomspace(0.7, 8, 12)[:, None, None]
    thresholds = np.linspace(np.median(others), others.max(), 100)[None, :, None]
    top = np.sort(others)[-max(len(hidden) // 2, 1) :]

    def log_p(values: Array) -> Array:
        return log_expit(slopes * (values - thresholds))  # type: ignore[no-any-return]

    strays = np.logaddexp(
        log_p(hidden) - logsumexp(log_p(scores), 2, counts / len(others))[..., None], np.log(0.1)
    )
    fit = strays.sum(axis=2) + log_p(top).sum(axis=2)
    belief = np.exp(fit - logsumexp(fit))
    return float((belief * slopes[..., 0]).sum()), float((belief * thresholds[..., 0]).sum())
