"""The API's replies about documents. The command line decodes them without loading the engine."""

from msgspec import Struct

from streamssl.results import Result

MOST_PREDICTIONS = 1000  # in one request


class Card(Struct, frozen=True):
    """A document in a list."""

    result: Result
    title: str
    text: str  # its start


class Neighbour(Struct, frozen=True):
    document: Card
    share: float  # of the weight of all the edges


class Example(Struct, frozen=True):
    """A labelled document that bears on another."""

    document: Card
    share: float  # of the label mass that reaches the other document
    path: list[Card]  # the documents between the two, starting next to the other document


class Explanation(Struct, frozen=True, kw_only=True):
    """A document, and why it has its label."""

    document: Card
    url: str | None
    timestamp: float
    neighbours: list[Neighbour]
    examples: list[Example]
    words: list[tuple[str, float]]


class Listing(Struct, frozen=True):
    """One page of the documents that match a filter."""

    total: int
    documents: list[Card]


class Change(Struct, frozen=True):
    document: Card
    previous_label: str | None


class Question(Struct, frozen=True):
    """A document to review. `guess` is what the rest of the graph says about it."""

    document: Card
    guess: Result


class Labelled(Struct, frozen=True):
    """The effect of a label message."""

    previous: dict[str, str | None] | None  # the override that it replaced, as a request's body
    changed: int | None  # other documents that followed; None if it has not come back from Kafka


class GivenLabel(Struct, frozen=True):
    """A label message, as `send --labels` takes it."""

    id: str
    collection: str
    label: str | None
