"""What streamssl tells users."""

from typing import Literal

from msgspec import Struct

Source = Literal["none", "inferred", "given"]


class Result(Struct, frozen=True, gc=False):
    """A document's label, as it stands in Redis."""

    id: str
    collection: str
    label: str | None
    confidence: float
    scores: dict[str, float]
    source: Source
    updated_at: str


class Update(Struct, frozen=True, gc=False):
    """A result to publish, beside what was published for the document before."""

    result: Result
    timestamp: float
    previous_label: str | None
    relabelled: bool  # the label or the source changed, or this is the first result


class Summary(Struct, frozen=True, kw_only=True):
    """The state of one collection."""

    name: str
    method: str
    documents: int
    unlabelled: int
    classes: dict[str, int]  # documents published with each class
    given: dict[str, int]  # given labels of each class
    waiting_labels: int
    waiting_links: int  # links and replies whose other end has not arrived
    queued: int  # documents waiting for a sweep or for publication
    residual: float  # queued sweep work, as a share of the documents
    solves: int
    solved_at: float | None
    solve_seconds: float | None
    checked_guesses: int  # recent labels that arrived for a document that already had a guess
    live_accuracy: float | None  # the share of those guesses that were right
    link_trust: float
    reply_trust: float
