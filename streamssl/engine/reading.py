"""From scores to results: normalised only here, so that the system stays linear."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from streamssl.arrays import Array, shares
from streamssl.engine.publishing import GIVEN, INFERRED, NONE, Reading
from streamssl.features.encoding import has_content, term_spellings
from streamssl.graph.links import targets
from streamssl.messages import Document
from streamssl.propagation import confidence
from streamssl.propagation.corpus import Corpus
from streamssl.propagation.field import Seeds, equations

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


def predict(collection: "Collection", documents: Sequence[Document]) -> Reading:
    """Give each document the first update that it would get as a new node."""
    ledger, graph, field = collection.ledger, collection.graph, collection.field
    placed = [row for row, document in enumerate(documents) if has_content(document)]
    for row in placed:
        ledger.check_vector(documents[row])
        graph.space.check(documents[row].vector)
    collection.reserve(len(documents), reuse=False)
    nodes = len(ledger.ids) + np.arange(len(documents), dtype=np.int32)
    near = sp.lil_array((len(documents), len(field.scores)), dtype=np.float32)
    priors = np.zeros((len(documents), field.width), np.float32)
    familiarity = np.ones(len(documents), np.float32)
    if placed and ledger.with_content:
        features = collection.encode([documents[row] for row in placed])
        pairs, weights, familiarity[placed] = graph.nearest_to(nodes[placed], features)
        near[pairs[:, 0] - len(ledger.ids), pairs[:, 1]] = weights
    for row, document in enumerate(documents):
        for name, kind in targets(document.links, document.reply_to).items():
            if (other := ledger.resolve(name)) is not None:
                near[row, other] += graph.edges.trust[kind]
        for name, chance in (document.prior or {}).items():
            if name.casefold() in ledger.classes.columns:
                priors[row, ledger.classes.column(name)] += chance
    near, seeds = near.tocsr(), Seeds(np.zeros_like(priors), shares(priors))
    degrees = near.sum(axis=1)
    anchors, _, sources = equations(field.method, degrees, seeds)
    diagonal = field.method.diagonal(degrees) + anchors
    scores = (near @ field.scores + sources) / np.maximum(diagonal, 1e-30)[:, None]
    if field.method.name == "auto":
        weigh_evidence(collection, nodes, seeds.priors, near)
    graph.space.erase(nodes)
    familiarity = np.maximum(familiarity, np.minimum(degrees, 1))  # with the links, too
    return infer(collection, scores, collection.model.evidence[nodes], familiarity)


def telling_words(
    collection: "Collection", document: Document, label: str
) -> list[tuple[str, float]]:
    judge, column = collection.model.judge, collection.ledger.classes.columns.get(label.casefold())
    if judge is None or column not in judge.classes:
        return []
    weights = judge.word_weights(judge.classes.tolist().index(column)) * judge.basis.rarities
    places = {
        word: judge.basis.columns[term % len(judge.basis.columns)]
        for term, word in term_spellings(document).items()
    }
    telling = [
        (word, float(weights[at])) for word, at in places.items() if at >= 0 and weights[at] > 0
    ]
    return sorted(telling, key=lambda pair: -pair[1])
