"""One class from positive examples alone: the rest of the stream is its background."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_expit, logsumexp

from streamssl.arrays import Array
from streamssl.propagation.corpus import Corpus
from streamssl.propagation.experts import Training

FOLDS = 5
SMOOTHING = 0.85  # the neighbours' part of a document's likeness
STEPS = 8
WORD_PART = 0.6
# Off the logit: even the top of a ranking holds look-alikes, which no example reveals.
CAUTION = 1.0


class Detector(NamedTuple):
    on_vectors: Array
    on_words: Array
    mean: Array

    def likeness(self, corpus: Corpus) -> Array:
        """How much more like the examples than the average each document is, squared."""
        linear = corpus.project(self.on_vectors) + corpus.words @ self.on_words
        return np.square(np.maximum(linear - self.mean, 0))  # type: ignore[no-any-return]


def belonging(likeness: Array, line: Array) -> Array:
    """The logit of belonging to the class, given its slope and threshold."""
    return line[0] * (np.sqrt(np.maximum(likeness, 0)) - line[1])  # type: ignore[no-any-return]


def fit_detector(training: Training, examples: Array) -> tuple[Detector, Array, Array]:
    """Return the detector, the line for `belonging`, and every document's smoothed likeness."""
    # Column 0 learns from all examples; each other hides a fold, to see how new ones would score.
    folds = 1 + np.arange(len(examples)) % FOLDS
    members = np.zeros((len(training.counted), 1 + FOLDS), np.float32)
    members[examples] = (folds[:, None] != np.arange(1 + FOLDS)) | (len(examples) == 1)
    detector = _contrast(training, members / members.sum(axis=0))
    own = likeness = detector.likeness(training.corpus)
    for _ in range(STEPS):
        likeness = (1 - SMOOTHING) * own + SMOOTHING * training.around(likeness)
    scores = np.sqrt(likeness)
    others = scores[np.setdiff1d(training.originals, examples), 0]
    if len(examples) < 3 or len(others) < 3:  # too few to hide: halfway up to the examples
        line = 8.0, float(scores[examples, 0].mean()) / 2
    else:
        line = _threshold(scores[examples, folds], others)
    first = Detector(*(part[..., :1] for part in detector))
    return first, np.array(line, np.float32), likeness[:, :1]


def _contrast(training: Training, members: Array) -> Detector:
    """Tell each column's members from all documents, by vectors and by words."""
    corpus, originals = training.corpus, training.originals
    on_vectors = training.precision @ corpus.gather(members)
    on_words, _ = corpus.word_profiles(members - training.counted / len(originals))
    vectors, words = corpus.project(on_vectors)[originals], (corpus.words @ on_words)[originals]
    by_vectors, by_words = 1 / (vectors.std(axis=0) + 1e-6), WORD_PART / (words.std(axis=0) + 1e-6)
    mean = by_vectors * vectors.mean(axis=0) + by_words * words.mean(axis=0)
    return Detector(by_vectors * on_vectors, by_words * on_words, mean)


def _threshold(hidden: Array, others: Array) -> tuple[float, float]:
    """Examples are a random draw of the class, so their scores have the density of all scores
    times p(s) = σ(slope·(s − threshold)). Return the posterior means of those two, given also
    that the documents ranked highest belong to the class."""
    counts, edges = np.histogram(others, 200)
    scores = (edges[1:] + edges[:-1]) / 2
    slopes = np.geomspace(1, 16, 12)[:, None, None]
    thresholds = np.linspace(np.median(others), others.max(), 100)[None, :, None]
    top = np.sort(others)[-max(len(hidden) // 2, 1) :]

    def log_p(values: Array) -> Array:
        return log_expit(slopes * (values - thresholds))  # type: ignore[no-any-return]

    strays = np.logaddexp(
        log_p(hidden) - logsumexp(log_p(scores), 2, counts / len(others))[..., None], np.log(0.1)
    )
    fit = strays.sum(axis=2) + log_p(top).sum(axis=2)
    belief = np.exp(fit - logsumexp(fit))
    slope, threshold = (float((belief * grid[..., 0]).sum()) for grid in (slopes, thresholds))
    return slope, threshold + CAUTION / slope
