"""The parser's inverse: a Message as the Kafka key and value that stand for it."""

import struct
from typing import Any

import msgspec

from streamssl.inputs.keys import encode_key
from streamssl.messages import Document, Label, Message, Retraction


def topic_of(message: Message) -> str:
    """Its topic's name, without the prefix."""
    return "labels" if isinstance(message, Label | Retraction) else "documents"


def to_record(message: Document | Label) -> dict[str, Any]:
    record: dict[str, Any] = msgspec.to_builtins(message, builtin_types=[bytes])
    del record["type"]
    if isinstance(message, Document):
        record.pop("received", None)
        if message.vector:
            record["vector"] = struct.unpack(f"<{len(message.vector) // 4}f", message.vector)
        else:
            record["text"] = message.text  # even if empty: a bare id is no document
    return record


def to_kafka(message: Message) -> tuple[bytes, bytes | None]:
    """Deletions and retractions become tombstones."""
    key = encode_key(message.collection, message.id)
    if isinstance(message, Document | Label):
        return key, msgspec.json.encode(to_record(message))
    return key, None
