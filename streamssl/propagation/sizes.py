"""Whether the counts of the given labels say how large the classes are."""

import numpy as np

from streamssl.arrays import Array
from streamssl.propagation.experts import Examples, Training


def class_sizes(training: Training, examples: Examples) -> Array:
    """Return each class's share of the documents: π = even + γ·k·(labels' share − even).

    k shrinks away differences that a fair draw could make (James-Stein). γ is how far towards the
    labels' shares the classes' means must be mixed to give the mean of all documents, so it is
    near one for labels drawn at random, and near zero where somebody just labelled one class more.
    """
    counts = examples.classes.sum(axis=0, dtype=np.float64)
    even = np.full(len(counts), 1 / len(counts))
    surprise = ((counts - counts.mean()) ** 2).sum() / counts.mean()
    if surprise <= len(counts) - 1:
        return even
    products, lean = _products_of_means(training, examples), counts / counts.sum() - even
    gamma = np.clip(-(even @ products @ lean) / max(lean @ products @ lean, 1e-9), 0, 1)
    return even + gamma * (1 - (len(counts) - 1) / surprise) * lean  # type: ignore[no-any-return]


def _products_of_means(training: Training, examples: Examples) -> Array:
    """Inner products of the centred class means, without the bias of a document's own."""
    words, classes = training.corpus.words, examples.classes.astype(np.float64)
    mean = words.T @ training.counted[:, 0] / len(training.originals)
    to_mean = words[examples.nodes] @ mean
    kernel = sum(training.kernels(examples.nodes)) - to_mean[:, None] - to_mean + mean @ mean
    np.fill_diagonal(kernel, 0)
    counts = classes.sum(axis=0)
    products = (
        classes.T @ kernel @ classes / np.maximum(np.outer(counts, counts) - np.diag(counts), 1)
    )
    lone = np.flatnonzero(counts < 2)
    products[lone, lone] = np.diag(products)[counts > 1].mean()
    return products  # type: ignore[no-any-return]
