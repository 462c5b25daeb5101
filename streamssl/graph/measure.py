"""The exact distance between two documents."""

from typing import NamedTuple

import numpy as np

from streamssl.arrays import Array, compiled, leaf
from streamssl.features.words import table_size
from streamssl.graph.rows import SIZE, Pool, entries
from streamssl.graph.vocabulary import rarity
from streamssl.intrinsics import prefetch

COSINE, EUCLIDEAN, JS = range(3)
UNIT = 32767  # unit vectors are stored as 16-bit integers
HALF_WORDS = 50  # with this many distinct words, words count as much as the vector
AHEAD = 3  # candidates whose memory is being fetched
WORDS_FETCHED = 128  # of each; the processor finds the rest by itself
UNRELATED = 1e-3  # a similarity below this is rounding, and makes no edge


class Points(NamedTuple):
    """All that the measure reads."""

    metric: int
    vectors: Array
    words: Pool
    lengths: Array
    buckets: Array
    documents: int


@compiled
def word_share(words: Array) -> Array:
    """h = m / (m + 50): a long text is better known by its words, a short one by its vector."""
    return words / (words + HALF_WORDS)  # type: ignore[no-any-return]


@compiled
def word_table(points: Points, node: int) -> tuple[Array, Array]:
    """Return a document's terms and their weights as a hash table, to compare many against."""
    words = points.words
    terms = np.zeros(table_size(4 * words.spans[node, SIZE]), np.int32)
    weights = np.zeros(len(terms), np.float32)
    for at in entries(words, node):
        slot = words.keys[at] & (len(terms) - 1)
        while terms[slot]:
            slot = (slot + 1) & (len(terms) - 1)
        terms[slot], weights[slot] = words.keys[at], words.values[at] / points.lengths[node]
        if points.metric != JS:
            frequency = points.buckets[words.keys[at] & (len(points.buckets) - 1), 0]
            weights[slot] *= rarity(frequency, points.documents) ** 2
    return terms, weights


@leaf
def measure(
    points: Points, node: int, table: tuple[Array, Array], others: Array, distances: Array
) -> None:
    """Write the distance to each of the others as `node` sees it, and as that one sees it.

    Cosine is d = √(2 − 2s), with s = (1 − h)·cos(vectors) + h·cos(TF-IDF), where h is the
    viewer's word share. Jensen-Shannon is d = √(1 − s). Unrelated documents are infinitely far.
    """
    metric, vectors, (spans, keys, values), lengths = points[:4]
    terms, weights = table
    width, mask = vectors.shape[1], len(terms) - 1
    own = vectors[node]
    for other in others:
        prefetch(spans, other, 0)
    for row in range(-AHEAD, len(others)):
        if row + AHEAD < len(others):
            first, size = spans[others[row + AHEAD], 0], spans[others[row + AHEAD], SIZE]
            for offset in range(0, 4 * min(size, WORDS_FETCHED) + 60, 64):
                prefetch(keys, first, offset)
                prefetch(values, first, offset)
            prefetch(lengths, others[row + AHEAD], 0)
            for offset in range(0, min(vectors.strides[0], 1024), 64):
                prefetch(vectors, others[row + AHEAD], offset)
        if row < 0:
            continue
        other = others[row]
        total = np.float32(0)
        if metric == COSINE:
            whole = np.int32(0)  # unit vectors keep it within UNIT²
            for axis in range(width):
                whole = np.int32(whole + np.int32(own[axis]) * np.int32(vectors[other, axis]))
            total = np.float32(whole)
        elif metric == JS:
            for axis in range(width):
                total += _shared_bits(np.float32(own[axis]), np.float32(vectors[other, axis]))
        else:
            squares = 0.0  # in double precision, where no float32 difference overflows
            for axis in range(width):
                squares += (np.float64(own[axis]) - vectors[other, axis]) ** 2
            distances[row, 0] = distances[row, 1] = np.sqrt(squares)
            continue
        overlap, part = np.float32(0), 1 / max(lengths[other], np.float32(1e-30))
        start = np.uint64(spans[other, 0])  # unsigned, so that no index is checked for its sign
        for at in range(start, start + np.uint64(spans[other, SIZE])):
            slot = np.uint64(keys[at] & mask)
            # Stop at a match or at a gap, which weighs zero: one test that is easy to predict.
            while terms[slot] * (terms[slot] - keys[at]):
                slot = np.uint64((np.int64(slot) + 1) & mask)
            if metric == COSINE:
                overlap += weights[slot] * values[at]
            else:
                overlap += _shared_bits(weights[slot], np.float32(values[at] * part))
        overlap *= np.float32(part if metric == COSINE else 1)
        scale = 2 if metric == COSINE else 1
        likeness = total / UNIT**2 if metric == COSINE else total
        for side in range(2):
            share = word_share(spans[other if side else node, SIZE]) if width else 1.0
            similarity = min((1 - share) * likeness + share * overlap, 1.0)
            related = similarity > UNRELATED
            distances[row, side] = np.sqrt(scale * (1 - similarity)) if related else np.inf


@compiled
def _shared_bits(p: np.float32, q: np.float32) -> np.float32:
    """One outcome's part of 1 − JS(P, Q), which is zero unless both give it a chance."""
    if p <= 0 or q <= 0:
        return np.float32(0)
    return np.float32((p * np.log2((p + q) / p) + q * np.log2((p + q) / q)) / 2)
