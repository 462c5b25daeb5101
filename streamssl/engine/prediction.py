"""The results that documents would get, without adding them."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np
import scipy.sparse as sp

from streamssl.arrays import Array, shares
from streamssl.engine.collection import Collection
from streamssl.engine.publishing import Reading
from streamssl.engine.reading import infer, weigh_evidence
from streamssl.features.encoding import has_content
from streamssl.graph.links import targets
from streamssl.messages import Document
from streamssl.propagation.field import Seeds, equations
from streamssl.results import Result


def predict(collection: Collection, documents: Sequence[Document]) -> list[Result]:
    """Give each document a spare node, and the first update that it would get there."""
    ledger, graph = collection.ledger, collection.graph
    placed = [row for row, document in enumerate(documents) if has_content(document)]
    for row in placed:
        ledger.check_vector(documents[row])
        graph.space.check(documents[row].vector)
    collection.reserve(len(documents), reuse=False)
    nodes = len(ledger.ids) + np.arange(len(documents), dtype=np.int32)
    near = sp.lil_array((len(documents), len(ledger.alive)), dtype=np.float32)
    with ExitStack() as visit:
        if placed and ledger.with_content:
            features = collection.encode([documents[row] for row in placed])
            pairs, weights = visit.enter_context(graph.visited(nodes[placed], features))
            near[pairs[:, 0] - len(ledger.ids), pairs[:, 1]] = weights
        for row, document in enumerate(documents):
            for name, kind in targets(document.links, document.reply_to).items():
                if (other := ledger.resolve(name)) is not None:
                    near[row, other] += graph.edges.trust[kind]
        reading = _first_update(collection, nodes, near.tocsr(), _priors(collection, documents))
    ids = [document.id for document in documents]
    return reading.results(ids, collection.name, ledger.classes.names)


def _priors(collection: Collection, documents: Sequence[Document]) -> Array:
    """Over the classes that the collection has."""
    priors = np.zeros((len(documents), collection.field.width), np.float32)
    columns = collection.ledger.classes.columns
    for row, document in enumerate(documents):
        for name, chance in (document.prior or {}).items():
            if name.casefold() in columns:
                priors[row, columns[name.casefold()]] += chance
    return shares(priors)


def _first_update(
    collection: Collection, nodes: Array, near: sp.csr_array, priors: Array
) -> Reading:
    field, degrees = collection.field, near.sum(axis=1)
    anchors, _, sources = equations(field.method, degrees, Seeds(np.zeros_like(priors), priors))
    diagonal = field.method.diagonal(degrees) + anchors
    scores = (near @ field.scores + sources) / np.maximum(diagonal, 1e-30)[:, None]
    if field.method.name == "auto":
        weigh_evidence(collection, nodes, priors, near)
    familiarity = collection.graph.familiarity(nodes, degrees)
    return infer(collection, scores, collection.model.evidence[nodes], familiarity)
