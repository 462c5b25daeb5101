"""The message contract: a record or a Kafka message in, a Message out."""

import re
import reprlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from streamssl.inputs import values
from streamssl.inputs.keys import decode_key
from streamssl.inputs.mapping import CONTENT, FieldMap
from streamssl.inputs.presets import PRESETS, Record
from streamssl.messages import (
    DEFAULT_COLLECTION,
    Deletion,
    Document,
    Label,
    Message,
    RefusedError,
    Retraction,
)

_SUBSTANCE = (*CONTENT, "links", "reply_to", "prior")
_IDENTITY = {name: values.FIELDS[name] for name in ("id", "url", "collection", "deleted")}


class Parser:
    """Raises RefusedError, with the cause, for whatever it cannot take."""

    def __init__(
        self,
        fields: Mapping[str, str] = {},
        preset: str | None = None,
        collection: str = DEFAULT_COLLECTION,
    ) -> None:
        if preset is not None and preset not in PRESETS:
            raise RefusedError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
        self.field_map = FieldMap(fields)
        self._mapped = bool(fields)
        self._preset = preset
        self._collection = values.collection_name(collection)

    def record(
        self,
        record: Record,
        *,
        default_id: str | None = None,
        received: float,
        labels_only: bool = False,
    ) -> Message | None:
        """Parse one record. None stands for an empty label among labels, which says nothing."""
        return self._message(record, default_id, self._collection, received, labels_only)

    def kafka(
        self, key: bytes | None, value: bytes | None, *, received: float, labels_only: bool
    ) -> Message | None:
        """Parse one Kafka message. A value of None is a tombstone."""
        if value is None:
            if not key:
                raise RefusedError("a tombstone needs a key, to say which document it removes")
            collection, id = self._key(key)
            return (Retraction if labels_only else Deletion)(id=id, collection=collection)
        collection, default_id = self._collection, None
        if key:
            with suppress(RefusedError):  # any key will do for a message that has its own id
                collection, default_id = self._key(key)
        record = values.decode_json(value)
        return self._message(record, default_id, collection, received, labels_only)

    def _key(self, key: bytes) -> tuple[str, str]:
        collection, id = decode_key(key, self._collection)
        if self._preset == "debezium" and id.startswith("{"):
            columns = PRESETS["debezium"](values.decode_json(id))
            fields = values.read_fields(self.field_map.apply(columns), _IDENTITY)
            collection = fields.get("collection", collection)
            id = fields.get("id") or ":".join(map(values.identifier, columns.values()))
        if not 0 < len(id) <= values.MAX_ID_LENGTH:
            raise RefusedError(f"a key's id must have 1 to {values.MAX_ID_LENGTH:,} characters")
        return collection, id

    def _message(
        self,
        original: Record,
        default_id: str | None,
        collection: str,
        received: float,
        labels_only: bool,
    ) -> Message | None:
        if not isinstance(original, dict | Mapping):
            raise RefusedError(f"a message must be a JSON object, not {reprlib.repr(original)}")
        record = original
        if self._preset:
            record = PRESETS[self._preset](record)
        if self._mapped:
            record = self.field_map.apply(record, labels_only=labels_only)
        fields = values.read_fields(record, values.LABEL_FIELDS if labels_only else values.FIELDS)
        collection = fields.setdefault("collection", collection)
        id = fields["id"] = fields.get("id") or fields.get("url") or default_id
        label = fields["label"] = fields.get("label") or None
        says_label = label is not None or record.get("label", "") is None

        if labels_only and not says_label:
            if "label" in record:
                return None
            raise _missing("label", "label", original)
        if id is None:
            raise _missing("id or url", "id", original)
        if fields.pop("deleted", False):
            return Deletion(id=id, collection=collection)
        if not any(map(fields.get, _SUBSTANCE)):
            if says_label:
                return Label(id=id, collection=collection, label=label)
            if all(record.get(name) is None for name in _SUBSTANCE):
                raise no_content(original)
        return _document(fields, received)


def no_content(record: Record) -> RefusedError:
    return _missing("content (text, title, html or vector)", "text", record)


def _missing(what: str, field: str, record: Record) -> RefusedError:
    names = ", ".join(repr(str(name)[:40]) for name in list(record)[:30]) or "none"
    return RefusedError(
        f"no {what} found. The fields are {names}; name the right one with --field {field}=NAME"
    )


def _document(fields: dict[str, Any], received: float) -> Document:
    if "target" in fields:
        _check_mention(fields.get("text", ""), fields["target"], fields.get("pos", ()))
    else:
        fields.pop("pos", None)
    if "html" in fields:
        _add_page(fields, fields.pop("html"))
    if "reply_to" in fields and fields["id"].isdigit():
        # Data frames save a column of integers with gaps as "12.0".
        fields["reply_to"] = re.sub(r"^(\d+)\.0$", r"\1", fields["reply_to"])
    if "prior" in fields and not fields["prior"]:
        del fields["prior"]
    return Document(**fields, received=received)


def _check_mention(text: str, target: tuple[int, int], tags: tuple[str, ...]) -> None:
    start, end = target
    if not 0 <= start < end <= len(text):
        raise RefusedError(
            f"`target` [{start}, {end}] is no span of `text`, which has {len(text)} characters"
        )
    if tags and len(tags) != len(text.split()):
        raise RefusedError(f"`pos` has {len(tags)} tags for {len(text.split())} words of `text`")


def _add_page(fields: dict[str, Any], html: str) -> None:
    from streamssl.features.html import read_page

    page = read_page(html, fields.get("url") or fields["id"])
    fields["title"] = fields.get("title") or page.title
    fields["text"] = "\n".join(filter(None, (fields.get("text"), page.text)))
    found = (link for link in page.links if len(link) <= values.MAX_ID_LENGTH)
    fields["links"] = tuple(dict.fromkeys((*fields.get("links", ()), *found)))[: values.MAX_LINKS]
