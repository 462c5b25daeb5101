"""For a file that is complete in itself: a row with no id gets its number."""

from collections.abc import Mapping
from typing import Any

from msgspec import structs

from streamssl.inputs.parse import Parser, no_content
from streamssl.inputs.values import FIELDS
from streamssl.messages import Document, Label, Message, RefusedError

_UNNAMED = "\0unnamed"


class RowNumbers:
    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self._numbered: dict[str, bool] = {}  # for each id of digits: is it a row's number?
        self._doubtful: Mapping[str, Any] | None = None  # a label with unknown fields beside it
        self._has_documents = False

    def parse(self, record: Mapping[str, Any], row: int, received: float) -> Message | None:
        message = self._parser.record(record, default_id=_UNNAMED, received=received)
        if isinstance(message, Document):
            self._has_documents = True
            return self._named(message, row)
        if message and message.id == _UNNAMED:
            raise no_content(record)
        if isinstance(message, Label) and not self._doubtful and record.keys() - FIELDS.keys():
            self._doubtful = record
        return message

    def check(self) -> None:
        """With the text under an unknown name, every labelled row passes for a label message."""
        if self._doubtful and not self._has_documents:
            raise no_content(self._doubtful)

    def _named(self, document: Document, row: int) -> Document:
        numbered = document.id == _UNNAMED
        id = str(row) if numbered else document.id
        if id.isdigit() and self._numbered.setdefault(id, numbered) != numbered:
            raise RefusedError(f"{id} is one row's id and another's number; give every row an id")
        return structs.replace(document, id=id) if numbered else document
