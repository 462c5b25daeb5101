"""Each document's words, how rare they are, and who used them last."""

import numpy as np

from streamssl.arrays import Array, Table, compiled, leaf
from streamssl.graph.rows import Pool, Rows, entries
from streamssl.intrinsics import prefetch

MAX_BUCKETS = 1 << 20
RECENT = 7  # documents remembered for each word; with the count, a bucket is 32 bytes


class Vocabulary(Table):
    """Statistics are kept by bucket, `term % len(buckets)`, so a stream of new words cannot
    grow them without bound. A bucket holds its document count, then its latest documents."""

    PER_NODE = ("rows", "lengths")
    SAVED = ("buckets", "documents", "counted")

    def __init__(self, weigh_by_rarity: bool) -> None:
        self.weigh_by_rarity = weigh_by_rarity
        self.rows = Rows()
        self.lengths = np.zeros(0, np.float32)  # what each row is divided by
        self.buckets = np.zeros((1, 1 + RECENT), np.int32)
        self.documents = 0
        self.counted = 0  # the documents when all lengths were last measured

    def count(self, nodes: Array, change: int) -> None:
        """Add documents to the statistics (1), or take them out (-1)."""
        self.documents += change * len(nodes)
        _count(self.rows.pool, self.buckets, nodes, change)

    def recount(self, nodes: Array) -> None:
        """Start again from these documents, with as many buckets as they need."""
        size = min(MAX_BUCKETS, 1 << max(12, (4 * self.rows.end).bit_length()))
        self.buckets, self.documents = np.zeros((size, 1 + RECENT), np.int32), 0
        self.count(nodes, 1)
        self.measure(nodes)
        self.counted = len(nodes)

    def measure(self, nodes: Array) -> None:
        self.lengths[nodes] = _lengths(
            self.rows.pool, self.buckets, self.documents, nodes, self.weigh_by_rarity
        )


@compiled
def rarity(frequency: Array, documents: int) -> Array:
    """The inverse document frequency. It stays positive, so a shared word always counts."""
    return np.log((documents + 2) / (frequency + 1))  # type: ignore[no-any-return]


@leaf
def _count(pool: Pool, buckets: Array, nodes: Array, change: int) -> None:
    for node in nodes:
        for at in entries(pool, node):
            prefetch(buckets, pool.keys[min(at + 16, len(pool.keys) - 1)] & (len(buckets) - 1), 0)
            bucket = pool.keys[at] & (len(buckets) - 1)
            if change > 0:
                buckets[bucket, 1 + buckets[bucket, 0] % RECENT] = node
            buckets[bucket, 0] += change


@compiled
def _lengths(pool: Pool, buckets: Array, documents: int, nodes: Array, by_rarity: bool) -> Array:
    """The Euclidean length of each TF-IDF row, or else the sum of its counts."""
    lengths = np.zeros(len(nodes), np.float32)
    for row, node in enumerate(nodes):
        for at in entries(pool, node):
            if by_rarity:
                frequency = buckets[pool.keys[at] & (len(buckets) - 1), 0]
                lengths[row] += (pool.values[at] * rarity(frequency, documents)) ** 2
            else:
                lengths[row] += pool.values[at]
    return np.sqrt(lengths) if by_rarity else lengths
