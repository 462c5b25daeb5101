"""What a person should look at next."""

from typing import TYPE_CHECKING

import numpy as np

from streamssl.arrays import Array
from streamssl.engine.publishing import Reading
from streamssl.engine.reading import infer

if TYPE_CHECKING:
    from streamssl.engine.collection import Collection


def suggest(collection: "Collection", count: int) -> Array:
    nodes = np.flatnonzero(collection.graph.searchable & (collection.field.given == 0))
    worth = (1 - collection.published.confidences[nodes]) * collection.graph.edges.degrees(nodes)
    return nodes[np.argsort(-worth)[:count]]


def suspects(collection: "Collection", count: int) -> tuple[Array, Reading]:
    field = collection.field
    nodes = np.flatnonzero(field.given)
    reading = infer(collection, field.scores[nodes], collection.model.evidence[nodes])
    rows = np.flatnonzero(reading.labels != field.given[nodes] - 1)[:count]
    return nodes[rows], reading.pick(rows)
