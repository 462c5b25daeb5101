"""From scores to results: normalised only here, so that the system stays linear."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from streamssl.arrays import Array, shares
from streamssl.engine.publishing import GIVEN, INFERRED, NONE, Reading
from streamssl.features.encoding import has_content
from streamssl.messages import Document

if TYPE_CHECKING:
    from streamssl.engine.collection import Collection


def read(collection: "Collection", nodes: Array) -> Reading:
    """Return these documents' current results."""
    field = collection.field
    reading = infer(collection, field.scores[nodes], collection.model.evidence[nodes])
    rows = np.flatnonzero(field.given[nodes])
    columns = field.given[nodes[rows]] - 1
    reading.chances[rows] = 0
    reading.chances[rows, columns] = 1
    reading.labels[rows], reading.confidences[rows], reading.sources[rows] = columns, 1, GIVEN
    return reading


def infer(collection: "Collection", scores: Array, evidence: Array) -> Reading:
    masses = collection.field.class_masses()
    chances = shares(scores / np.where(masses > 0, masses, np.inf).astype(np.float32))
    confidences = chances.max(axis=1, initial=0)
    known = (confidences > 0) & (confidences >= collection.settings.min_confidence)
    best = chances.argmax(axis=1) if chances.shape[1] else 0
    return Reading(chances, np.where(known, best, -1), confidences, np.where(known, INFERRED, NONE))


def predict(collection: "Collection", documents: Sequence[Document]) -> Reading:
    """Give each document the first update that it would get as a new node."""
    ledger, graph, field = collection.ledger, collection.graph, collection.field
    placed = [row for row, document in enumerate(documents) if has_content(document)]
    for row in placed:
        ledger.check_vector(documents[row])
    collection.reserve(len(documents), reuse=False)
    nodes = len(ledger.ids) + np.arange(len(documents), dtype=np.int32)
    pairs, weights = np.zeros((0, 2), np.int32), np.zeros(0, np.float32)
    if placed and ledger.with_content:
        features = collection.encode([documents[row] for row in placed])
        pairs, weights = graph.nearest_to(nodes[placed], features)
    shape = len(documents), len(field.scores)
    edges = sp.csr_array((weights, (pairs[:, 0] - len(ledger.ids), pairs[:, 1])), shape)
    degrees = (1 + field.method.leak) * np.maximum(edges.sum(axis=1), 1e-30)
    scores = (edges @ field.scores) / degrees[:, None]
    collection.weigh_evidence(nodes)
    graph.space.erase(nodes)
    return infer(collection, scores, collection.model.evidence[nodes])
