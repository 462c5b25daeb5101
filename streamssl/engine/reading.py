"""From scores to results: normalised only here, so that the system stays linear."""

from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from streamssl.arrays import Array, shares
from streamssl.engine.publishing import GIVEN, INFERRED, NONE, Reading
from streamssl.propagation import confidence
from streamssl.propagation.corpus import Corpus

if TYPE_CHECKING:
    from streamssl.engine.collection import Collection


def read(collection: "Collection", nodes: Array) -> Reading:
    """Return these documents' current results."""
    field = collection.field
    evidence, familiarity = collection.model.evidence[nodes], collection.graph.familiarity(nodes)
    reading = infer(collection, field.scores[nodes], evidence, familiarity)
    rows = np.flatnonzero(field.given[nodes])
    columns = field.given[nodes[rows]] - 1
    reading.chances[rows] = 0
    reading.chances[rows, columns] = 1
    reading.labels[rows], reading.confidences[rows], reading.sources[rows] = columns, 1, GIVEN
    return reading


def infer(
    collection: "Collection", scores: Array, evidence: Array, familiarity: Array | float = 1.0
) -> Reading:
    field = collection.field
    present = np.flatnonzero(field.supports)
    scores = scores / field.class_masses().astype(np.float32)
    if field.method.name == "auto" and len(present):
        volume = np.float32(field.method.leak * collection.graph.edges.volume)
        model, densities, chances = collection.model, scores[:, present] * volume, 0 * scores
        chances[:, present] = found = confidence.class_chances(
            model.judge, densities, evidence[:, present], present
        )
        confidences = confidence.confidences(found, densities, model.curve)
        if len(present) > 1:  # a score is a mean over neighbours, however unlike they are
            confidences = confidences * familiarity
    else:
        chances = shares(scores)
        confidences = chances.max(axis=1, initial=0)
    # A lone class is given only where it is likelier than the background.
    lone = field.method.name == "auto" and len(present) == 1
    least = max(collection.settings.min_confidence, 0.5 * lone)
    known = chances.any(axis=1) & (confidences >= least)
    best = chances.argmax(axis=1) if len(present) else 0
    return Reading(chances, np.where(known, best, -1), confidences, np.where(known, INFERRED, NONE))


def weigh_evidence(
    collection: "Collection", nodes: Array, priors: Array, near: sp.csr_array
) -> None:
    judge, space = collection.model.judge, collection.graph.space
    corpus = judge and Corpus(judge.basis, space.vectors[nodes], space.vocabulary.rows.take(nodes))
    collection.model.weigh(nodes, corpus, priors, near)
