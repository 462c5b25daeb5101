"""What users have said about a collection, and the node that each document has."""

from dataclasses import dataclass, field

import msgspec
import numpy as np
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from streamssl.arrays import Array, Table
from streamssl.engine.classes import Classes
from streamssl.features.encoding import has_content
from streamssl.messages import Deletion, Document, Label, Message, RefusedError, Retraction

_pack = msgspec.msgpack.Encoder().encode


@dataclass
class Batch:
    """The net effect of some messages."""

    written: dict[int, Document] = field(default_factory=dict)
    deleted: dict[int, str] = field(default_factory=dict)
    reseeded: set[int] = field(default_factory=set)  # their label or prior may have changed
    renamed: set[str] = field(default_factory=set)  # URLs that came or went
    reshaped: bool = False  # vectors have a new source or length


class Ledger(Table):
    PER_NODE = ("alive", "digests", "timestamps", "has_content")
    SAVED = (
        *("classes", "ids", "spare", "urls", "own_labels", "priors", "overrides"),
        *("vector_length", "with_content"),
    )

    def __init__(self, two_classes_only: bool) -> None:
        self.classes = Classes(two_classes_only)
        self.ids: list[str] = []  # by node; empty where a node is spare
        self.nodes: dict[str, int] = {}
        self.spare: list[int] = []
        self.urls: dict[int, str] = {}
        self._url_holders: dict[str, list[int]] = {}
        self.own_labels: dict[int, int] = {}  # classes go by their columns
        self.priors: dict[int, dict[int, float]] = {}
        self.overrides: dict[str, int | None] = {}  # by id or URL
        self.vector_length = 0  # of the producer's vectors; zero where the encoder makes them
        self.with_content = 0
        self.alive = np.zeros(0, np.bool_)
        self.digests = np.zeros(0, np.uint64)
        self.timestamps = np.zeros(0)
        self.has_content = np.zeros(0, np.bool_)

    def restored(self) -> None:
        self.nodes = {id: node for node, id in enumerate(self.ids) if id}
        for node, url in self.urls.items():
            self._url_holders.setdefault(url, []).append(node)

    @property
    def live_nodes(self) -> Array:
        return np.flatnonzero(self.alive).astype(np.int32)

    def resolve(self, name: str) -> int | None:
        """The node that an id or a URL names. Of documents that share a URL, the least id's."""
        if name in self.nodes or name not in self._url_holders:
            return self.nodes.get(name)
        return min(self._url_holders[name], key=self.ids.__getitem__)

    def names(self, node: int) -> list[str]:
        return [name for name in (self.ids[node], self.urls.get(node)) if name]

    def holders(self, name: str) -> list[int]:
        named = [self.nodes[name]] if name in self.nodes else []
        return named + self._url_holders.get(name, [])

    def given(self, node: int) -> int | None:
        """A label message overrides the document's own label; one by id, one by URL."""
        for name in self.names(node):
            if name in self.overrides:
                return self.overrides[name]
        return self.own_labels.get(node)

    def waiting_labels(self) -> int:
        return sum(self.resolve(name) is None for name in self.overrides)

    def check_vector(self, document: Document) -> None:
        if self.with_content and len(document.vector) != 4 * self.vector_length:
            raise RefusedError(_mismatch(len(document.vector) // 4, self.vector_length))

    def record(self, message: Message, batch: Batch) -> Message | None:
        """Take a message, or refuse it whole. Return the fact to store, if it changed anything."""
        if isinstance(message, Document):
            return self._write(message, batch)
        if isinstance(message, Deletion):
            return self._delete(message, batch)
        return self._override(message, batch)

    def release(self, batch: Batch) -> None:
        """Let later batches reuse what this one freed."""
        self.spare += batch.deleted
        self.classes.recycle()

    def _write(self, document: Document, batch: Batch) -> Document | None:
        node = self.nodes.get(document.id)
        if document.label is not None:
            document = replace(document, label=self.classes.spelling(document.label))
        elif node in self.own_labels:
            document = replace(document, label=self.classes.names[self.own_labels[node]])
        digest = xxh3_64_intdigest(_pack(replace(document, received=0.0)))
        if node is not None and self.digests[node] == digest:
            return None
        if content := has_content(document):
            self.check_vector(document)
        if document.label or document.prior or node is not None:
            node = self._seed(node, document, batch)
        else:
            node = self._add(document.id)
        if content and not self.with_content:
            self.vector_length, batch.reshaped = len(document.vector) // 4, True
        self.with_content += content - bool(self.has_content[node])
        self.has_content[node], self.digests[node] = content, digest
        moment = document.timestamp
        self.timestamps[node] = document.received if moment is None else moment
        if document.url or node in self.urls:
            self._set_url(node, document.url, batch)
        if document.id in self.overrides or document.url in self.overrides:
            batch.reseeded.add(node)
        batch.written[node] = document
        return document

    def _delete(self, deletion: Deletion, batch: Batch) -> Deletion | None:
        node = self.nodes.pop(deletion.id, None)
        if node is None:
            return None
        self._seed(node, Document(id=deletion.id), batch)
        self._set_url(node, None, batch)
        self.with_content -= bool(self.has_content[node])
        self.ids[node], self.alive[node], self.has_content[node] = "", False, False
        batch.written.pop(node, None)
        batch.deleted[node] = deletion.id
        return deletion

    def _override(self, message: Label | Retraction, batch: Batch) -> Message | None:
        existed, before = message.id in self.overrides, self.overrides.get(message.id)
        label = message.label if isinstance(message, Label) else None
        columns = self.classes.mention([label] if label else [], [] if before is None else [before])
        if isinstance(message, Retraction):
            if not existed:
                return None
            del self.overrides[message.id]
        else:
            self.overrides[message.id] = after = columns[0] if label else None
            if existed and after == before:
                return None
            message = replace(message, label=label and self.classes.spelling(label))
        batch.reseeded.update(self.holders(message.id))
        return message

    def _add(self, id: str) -> int:
        if not self.spare:
            self.spare.append(len(self.ids))
            self.ids.append("")
        node = self.nodes[id] = self.spare.pop()
        self.ids[node], self.alive[node] = id, True
        return node

    def _seed(self, node: int | None, document: Document, batch: Batch) -> int:
        """Replace a node's own label and prior. A new document gets its node once they pass."""
        prior = {name: chance for name, chance in (document.prior or {}).items() if chance > 0}
        label = [document.label] if document.label else []
        before = [self.own_labels[node]] if node in self.own_labels else []
        before += () if node is None else self.priors.get(node, ())
        columns = self.classes.mention([*label, *prior], before)
        node = self._add(document.id) if node is None else node
        self.own_labels.pop(node, None)
        self.priors.pop(node, None)
        if label:
            self.own_labels[node] = columns.pop(0)
        if prior:
            chances = self.priors[node] = {}
            for column, chance in zip(columns, prior.values(), strict=True):
                if column in chances:  # two spellings of one class
                    self.classes.mention([], [column])
                chances[column] = chances.get(column, 0) + chance / sum(prior.values())
        batch.reseeded.add(node)
        return node

    def _set_url(self, node: int, url: str | None, batch: Batch) -> None:
        if before := self.urls.pop(node, None):
            self._url_holders[before].remove(node)
            if not self._url_holders[before]:
                del self._url_holders[before]
        if url:
            self.urls[node] = url
            self._url_holders.setdefault(url, []).append(node)
        batch.renamed.update(filter(None, (before, url)))


def _mismatch(length: int, expected: int) -> str:
    if not length:
        return f"this collection's documents bring a `vector` of {expected} numbers; this has none"
    if not expected:
        return "this collection's vectors come from its encoder; send `vector` to another one"
    return f"`vector` has {length} numbers, but this collection's vectors have {expected}"
