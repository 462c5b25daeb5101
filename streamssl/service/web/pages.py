"""Joins the engine's results to the store's text. These functions run on the writer thread."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from streamssl.engine import explain, review, views
from streamssl.engine.collection import Collection
from streamssl.results import Result, Update
from streamssl.service.web.exchange import require_document
from streamssl.service.web.replies import (
    Card,
    Change,
    Example,
    Explanation,
    Listing,
    Neighbour,
    Question,
)
from streamssl.storage.store import Store

EXCERPT = 200
FULL_TEXT = 20_000
CHANGES = 10


class Overview(Struct, frozen=True):
    timeline: views.Timeline
    confidence: list[int]
    changes: list[Change]


class Review(Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["suggested", "suspect"] = "suggested"
    limit: Annotated[int, Meta(ge=1, le=500)] = 10


def overview(updates: list[Update], collection: Collection, store: Store) -> Overview:
    own = [update for update in reversed(updates) if update.result.collection == collection.name]
    return Overview(
        views.timeline(collection),
        views.confidence_histogram(collection),
        [
            Change(card(store, update.result), update.previous_label)
            for update in own[:CHANGES]
            if update.result.id in collection
        ],
    )


def listing(wanted: views.Filter, collection: Collection, store: Store) -> Listing:
    total, results = views.browse(collection, wanted)
    return Listing(total, [card(store, result) for result in results])


def questions(wanted: Review, collection: Collection, store: Store) -> list[Question]:
    if wanted.kind == "suspect":
        pairs = review.suspects(collection, wanted.limit)
    else:
        pairs = [(result, result) for result in review.suggest(collection, wanted.limit)]
    return [Question(card(store, result, FULL_TEXT), guess) for result, guess in pairs]


def explanation(id: str, collection: Collection, store: Store) -> Explanation:
    require_document(collection, id)

    def cards(*ids: str, length: int = EXCERPT) -> list[Card]:
        return [card(store, result, length) for result in views.results_by_id(collection, ids)]

    (own,) = cards(id, length=FULL_TEXT)
    node, document = collection.ledger.nodes[id], store.document(collection.name, id)
    label = own.result.label
    return Explanation(
        document=own,
        url=collection.ledger.urls.get(node),
        timestamp=float(collection.ledger.timestamps[node]),
        neighbours=[
            Neighbour(cards(other)[0], share) for other, share in explain.neighbours(collection, id)
        ],
        examples=[
            Example(cards(other)[0], share, cards(*path))
            for other, share, path in explain.influences(collection, id)
        ],
        words=explain.telling_words(collection, document, label) if document and label else [],
    )


def card(store: Store, result: Result, length: int = EXCERPT) -> Card:
    document = store.document(result.collection, result.id)
    if document is None:
        return Card(result, "", "")
    # A mention is about one word, so show that word and not the start of its text.
    text = document.text
    if document.target:
        start, end = document.target
        text = f"{text[:start][-length // 4 :]}⟦{text[start:end]}⟧{text[end:]}"
    return Card(result, document.title[:EXCERPT], text[:length] + "…" * (len(text) > length))
