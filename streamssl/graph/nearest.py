"""Each node's nearest neighbours, in order, and the search that finds them."""

from typing import NamedTuple

import numpy as np

from streamssl.arrays import Array, compiled, leaf
from streamssl.graph.measure import Points, measure, word_table
from streamssl.graph.rows import entries
from streamssl.graph.vocabulary import RECENT
from streamssl.intrinsics import prefetch
from streamssl.threads import in_parts

WORD_PROPOSALS = 24  # documents proposed by a document's rarest words
RARE = 20 * RECENT  # the latest users of a commoner word are no better than chance
EXPANDED = 3  # how many of the best neighbours propose their own


class Lists(NamedTuple):
    nodes: Array
    distances: Array
    sizes: Array


class Found(NamedTuple):
    """Candidates for each of a batch of nodes: `others[row, :sizes[row]]`, and their distances."""

    others: Array
    distances: Array
    sizes: Array


def search(
    points: Points, lists: Lists, searchable: Array, nodes: Array, proposed: Array, widen: bool
) -> Found:
    """Measure the proposals. To widen, also those of rare words and of the best neighbours."""
    room = proposed.shape[1] + widen * (WORD_PROPOSALS + EXPANDED * lists.nodes.shape[1])
    others, sizes = np.empty((len(nodes), room), np.int32), np.zeros(len(nodes), np.int32)
    distances = np.empty((len(nodes), room, 2), np.float32)

    def search_part(rows: slice) -> None:
        part = Found(others[rows], distances[rows], sizes[rows])
        _search(points, lists, searchable, nodes[rows], proposed[rows], widen, part)

    in_parts(search_part, len(nodes))
    return Found(others, distances, sizes)


@compiled
def _search(
    points: Points,
    lists: Lists,
    searchable: Array,
    nodes: Array,
    proposed: Array,
    widen: bool,
    result: Found,
) -> None:
    others, distances, sizes = result
    room, taken = others.shape[1], ~searchable
    for row, node in enumerate(nodes):
        found, table = others[row], word_table(points, node)
        taken[node] = True
        size = _take(proposed[row], found, 0, room, taken)
        if widen:
            size = _take_by_words(points, node, found, size, taken)
        measure(points, node, table, found[:size], distances[row])
        if widen:
            measured, ahead = size, distances[row, :size, 0].copy()
            for _ in range(min(EXPANDED, size)):
                best = ahead.argmin()
                ahead[best] = np.inf
                size = _take(
                    lists.nodes[found[best], : lists.sizes[found[best]]], found, size, room, taken
                )
            measure(points, node, table, found[measured:size], distances[row, measured:])
        sizes[row] = size
        for other in found[:size]:
            taken[other] = False
        taken[node] = not searchable[node]


@leaf
def _take(proposals: Array, found: Array, size: int, room: int, taken: Array) -> int:
    for other in proposals:
        if size < room and other >= 0 and not taken[other]:
            found[size], taken[other] = other, True
            size += 1
    return size


@compiled
def _take_by_words(points: Points, node: int, found: Array, size: int, taken: Array) -> int:
    span, room, mask = entries(points.words, node), size + WORD_PROPOSALS, len(points.buckets) - 1
    terms = points.words.keys[span.start : span.stop]
    frequencies = np.empty(len(terms), np.int32)
    for at, term in enumerate(terms):
        frequencies[at] = points.buckets[term & mask, 0]
    for _ in range(len(terms)):
        rarest = frequencies.argmin()
        if frequencies[rarest] > RARE:
            break
        users = points.buckets[terms[rarest] & mask, 1 : 1 + min(frequencies[rarest], RECENT)]
        size = _take(users, found, size, room, taken)
        frequencies[rarest] = np.iinfo(np.int32).max
        if size == room:
            break
    return size


@compiled
def offer(lists: Lists, nodes: Array, found: Found, profile: Array, both_ways: bool) -> Array:
    """Let nodes and their candidates into each other's lists, displacing the farthest.

    Return the pairs whose weight may have changed. `profile` is the weight of each rank.
    """
    count = lists.nodes.shape[1]
    steps = np.flatnonzero(profile[:count] != profile[1:])
    pairs = np.empty((len(nodes) * 2 * count + found.sizes.sum() * (len(steps) + 1), 2), np.int32)
    size = 0
    for row, node in enumerate(nodes):
        candidates, before = found.others[row, : found.sizes[row]], lists.nodes[node].copy()
        had, first = lists.sizes[node], count
        for other in candidates:
            prefetch(lists.distances, other, 0)
            prefetch(lists.nodes, other, 0)
        for at, other in enumerate(candidates):
            first = min(first, _insert(lists, node, other, found.distances[row, at, 0]))
        for rank in range(first, lists.sizes[node]):
            pairs[size, 0], pairs[size, 1] = node, lists.nodes[node, rank]
            size += 1
        for rank in range(first, had):
            pairs[size, 0], pairs[size, 1] = node, before[rank]
            size += 1
        for at, other in enumerate(candidates[: len(candidates) * both_ways]):
            had, farthest = lists.sizes[other], lists.nodes[other, count - 1]
            rank = _insert(lists, other, node, found.distances[row, at, 1])
            if rank == count:
                continue
            pairs[size, 0], pairs[size, 1] = other, node
            size += 1
            for step in steps:  # whoever stood just before a step has been pushed over it
                if rank <= step < had:
                    pushed = farthest if step == count - 1 else lists.nodes[other, step + 1]
                    pairs[size, 0], pairs[size, 1] = other, pushed
                    size += 1
    return pairs[:size]


@leaf
def _insert(lists: Lists, node: int, other: int, distance: float) -> int:
    """Return the rank that `other` took, or the list's room if it took none."""
    nodes, distances, sizes = lists
    count, size = nodes.shape[1], sizes[node]
    if distance >= (distances[node, count - 1] if size == count else np.inf):
        return int(count)
    if rank_of(lists, node, other) < count:
        return int(count)
    rank = min(size, count - 1)
    while rank > 0 and distances[node, rank - 1] > distance:
        nodes[node, rank], distances[node, rank] = nodes[node, rank - 1], distances[node, rank - 1]
        rank -= 1
    nodes[node, rank], distances[node, rank], sizes[node] = other, distance, min(size + 1, count)
    return int(rank)


@leaf
def rank_of(lists: Lists, node: int, other: int) -> int:
    """The place of `other` in a node's list, or the list's room if it has none."""
    for rank in range(lists.sizes[node]):
        if lists.nodes[node, rank] == other:
            return rank
    return int(lists.nodes.shape[1])


@compiled
def forget(lists: Lists, nodes: Array, searchable: Array) -> Array:
    """Close the gaps that removed nodes leave in these lists. Return the pairs that moved up."""
    pairs = np.empty((len(nodes) * lists.nodes.shape[1], 2), np.int32)
    size = 0
    for node in nodes:
        kept = 0
        for rank in range(lists.sizes[node]):
            other = lists.nodes[node, rank]
            if searchable[other]:
                lists.nodes[node, kept] = other
                lists.distances[node, kept] = lists.distances[node, rank]
                if kept < rank:
                    pairs[size, 0], pairs[size, 1] = node, other
                    size += 1
                kept += 1
        lists.sizes[node] = kept
    return pairs[:size]
