"""The vector model, in a form that can be averaged with others that learned the same classes.

Each self-trains on the guesses of its own graph, so their errors differ and partly cancel.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamssl.arrays import Array
from streamssl.propagation.corpus import Basis, Corpus
from streamssl.propagation.experts import VECTORS, by_vectors
from streamssl.propagation.fitting import Fit


class Lesson(NamedTuple):
    """A stored vector v has the logits v·weights − offsets, with a column for each class."""

    classes: list[str]
    documents: int  # that it was learned from
    weights: Array
    offsets: Array

    @classmethod
    def of(cls, found: Fit, basis: Basis, classes: list[str], documents: int) -> "Lesson":
        experts = found.experts
        weights = (experts.discriminant * basis.scale * experts.scales[1]).astype(np.float32)
        offsets = basis.centre @ weights + experts.offsets * experts.scales[1]
        return cls(classes, documents, weights, offsets.astype(np.float32))

    def fits(self, other: "Lesson") -> bool:
        return set(self.classes) == set(other.classes) and self.weights.shape == other.weights.shape

    def ordered_like(self, other: "Lesson") -> "Lesson":
        columns = [self.classes.index(name) for name in other.classes]
        return Lesson(
            other.classes, self.documents, self.weights[:, columns], self.offsets[columns]
        )


def advised(found: Fit, corpus: Corpus, basis: Basis, own: Lesson, advice: Sequence[Lesson]) -> Fit:
    """Average the vector model with the lessons that fit it, each weighted by its documents."""
    others = [lesson.ordered_like(own) for lesson in advice if lesson.fits(own)]
    if not others:
        return found
    experts, terms, scale = found.experts, list(found.terms), found.experts.scales[1]
    total = own.documents + sum(lesson.documents for lesson in others)
    weights: Array = np.sum([one.weights * (one.documents / total) for one in others], axis=0)
    offsets = np.sum([one.offsets * (one.documents / total) for one in others], axis=0)
    discriminant = (weights / (basis.scale * scale)).astype(np.float32)
    offsets, share = (offsets - basis.centre @ weights) / scale, own.documents / total
    terms[VECTORS] = share * terms[VECTORS] + scale * by_vectors(corpus, discriminant, offsets)
    experts = experts._replace(
        discriminant=share * experts.discriminant + discriminant,
        offsets=share * experts.offsets + offsets,
    )
    return found._replace(experts=experts, terms=terms)
