"""Texts as bags of hashed words, in any script."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from streamssl.arrays import Array, compiled

BREAK, LETTER, UNSPACED, SYMBOL = range(4)
# Thai and Lao, Myanmar, Khmer, kana, Han: written without spaces, so counted in pairs.
UNSPACED_RANGES = ((0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3040, 0xA000))
FNV_OFFSET, FNV_PRIME = 0x811C9DC5, 0x01000193


class Bags(NamedTuple):
    """Text `i` has the distinct terms `terms[bounds[i]:bounds[i + 1]]`, each a positive hash."""

    bounds: Array
    terms: Array
    counts: Array


def bags_of_words(texts: Sequence[str]) -> Bags:
    """Count each text's words, without regard to case."""
    folded = [text.casefold() for text in texts]
    ends = np.cumsum([len(text) + 1 for text in folded], dtype=np.int64)
    return Bags(*_count(_code_points(" ".join([*folded, ""])), ends, _kinds()))


def spellings(text: str) -> dict[int, str]:
    """Return the word behind each term of a text."""
    folded = text.casefold() + " "
    found = np.empty((2 * len(folded), 3), np.int32)
    count = _scan(_code_points(folded), _kinds(), found)
    return {term: folded[start:end] for term, start, end in found[:count].tolist()}


def _code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


@cache
def _kinds() -> Array:
    """The kind of each character of the basic plane; the last entry stands for all beyond it."""
    category = [unicodedata.category(chr(point))[0] for point in range(0x10000)]
    kinds = np.array([*(LETTER if c in "LMN" else BREAK for c in category), SYMBOL], np.uint8)
    for start, end in UNSPACED_RANGES:
        kinds[start:end] *= UNSPACED
    kinds[ord("_")] = LETTER
    return kinds


@compiled
def _scan(points: Array, kinds: Array, found: Array) -> int:
    """Write (term, start, end) for each word of a text that ends in a space. Return how many."""
    count, start, previous = 0, 0, BREAK
    for at in range(len(points)):
        kind = kinds[min(points[at], 0x10000)]
        if previous == LETTER and kind != LETTER:
            found[count, 1], found[count, 2] = start, at
            count += 1
        if kind == LETTER and previous != LETTER:
            start = at
        if kind >= UNSPACED:
            for first in range(at - (kind == previous == UNSPACED), at + 1):
                found[count, 1], found[count, 2] = first, at + 1
                count += 1
        previous = kind
    for word in range(count):
        code = np.int64(FNV_OFFSET)
        for at in range(found[word, 1], found[word, 2]):
            code = ((code ^ np.int64(points[at])) * FNV_PRIME) & 0xFFFFFFFF
        code = ((code ^ (code >> 16)) * 0x45D9F3B) & 0xFFFFFFFF  # tables use the low bits
        found[word, 0] = max((code ^ (code >> 16)) & 0x7FFFFFFF, 1)
    return count


@compiled
def table_size(terms: int) -> int:
    """A power of two that leaves a hash table of this many terms nearly empty."""
    size = 256
    while size < 8 * terms:
        size *= 2
    return size


@compiled
def _count(points: Array, ends: Array, kinds: Array) -> tuple[Array, Array, Array]:
    bounds = np.zeros(len(ends) + 1, np.int64)
    terms, counts = np.empty(2 * len(points), np.int32), np.empty(2 * len(points), np.float32)
    start, size = 0, 0
    for text, end in enumerate(ends):
        found = np.empty((2 * (end - start), 3), np.int32)
        words = _scan(points[start:end], kinds, found)
        places = np.full(table_size(words), -1, np.int32)
        for term in found[:words, 0]:
            slot = term & (len(places) - 1)
            while places[slot] >= 0 and terms[places[slot]] != term:
                slot = (slot + 1) & (len(places) - 1)
            if places[slot] < 0:
                places[slot], terms[size], counts[size] = size, term, 0
                size += 1
            counts[places[slot]] += 1
        bounds[text + 1], start = size, end
    return bounds, terms[:size].copy(), counts[:size].copy()
