"""What users tell streamssl, after parsing: the four kinds of fact."""

from msgspec import Struct

DEFAULT_COLLECTION = "default"
BATCH_SIZE = 1000  # the most messages that the engine is given at once


class RefusedError(ValueError):
    """A message that cannot be taken. Its text names the cause."""


class Document(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False, tag=True):
    """A new document, or an edit of one."""

    id: str
    collection: str = DEFAULT_COLLECTION
    title: str = ""
    text: str = ""  # HTML is already reduced to its visible text
    vector: bytes = b""  # finite little-endian float32 values
    url: str | None = None
    links: tuple[str, ...] = ()
    reply_to: str | None = None
    label: str | None = None
    prior: dict[str, float] | None = None
    target: tuple[int, int] | None = None
    pos: tuple[str, ...] = ()  # one tag for each space-separated token of `text`
    timestamp: float | None = None  # Unix seconds, where the producer gave one
    received: float = 0.0  # stands in for a missing timestamp, and is no part of the content


class Deletion(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False, tag=True):
    """Removes a document and the label inside it."""

    id: str
    collection: str = DEFAULT_COLLECTION


class Label(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False, tag=True):
    """Overrides a document's own label. `id` may be its URL; None overrides with no label."""

    id: str
    collection: str = DEFAULT_COLLECTION
    label: str | None


class Retraction(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False, tag=True):
    """Removes an override, so that the document's own label counts again."""

    id: str
    collection: str = DEFAULT_COLLECTION


Message = Document | Deletion | Label | Retraction
