"""What the demo shows of its work: each class, with one document that was inferred to be in it."""

from msgspec import Struct

from streamssl.engine import Engine, views
from streamssl.results import Result, Summary
from streamssl.storage.store import Store


class Example(Struct, frozen=True):
    id: str
    confidence: float
    text: str


class Overview(Struct, frozen=True):
    summary: Summary
    examples: dict[str, Example]  # by class


def overviews(engine: Engine, store: Store) -> list[Overview]:
    """Each example has its class's median confidence, so that it is typical and not the best."""
    found = []
    for name, collection in engine.collections.items():
        inferred: dict[str, list[Result]] = {}
        for result in collection.results():
            if result.source == "inferred" and result.label is not None:
                inferred.setdefault(result.label, []).append(result)
        examples = {}
        for label, results in inferred.items():
            median = sorted(results, key=lambda result: result.confidence)[len(results) // 2]
            document = store.document(name, median.id)
            text = document.title or document.text if document else ""
            examples[label] = Example(median.id, median.confidence, " ".join(text.split()))
        found.append(Overview(views.summary(collection), examples))
    return found
