"""Kafka keys: the id, with the collection in front of it outside the default collection."""

from streamssl.inputs.values import COLLECTION_NAME
from streamssl.messages import DEFAULT_COLLECTION, RefusedError

# ASCII's unit separator. Any printable one would turn ids such as "forum/7" into another's key.
SEPARATOR = "\x1f"


def encode_key(collection: str, id: str) -> bytes:
    if collection == DEFAULT_COLLECTION and SEPARATOR not in id:
        return id.encode()
    return f"{collection}{SEPARATOR}{id}".encode()


def decode_key(key: bytes, collection: str = DEFAULT_COLLECTION) -> tuple[str, str]:
    """Return the collection and the id. A bare id belongs to `collection`."""
    try:
        text = key.decode()
    except UnicodeDecodeError:
        raise RefusedError("the Kafka key is not UTF-8, so it cannot serve as the id") from None
    prefix, separator, id = text.partition(SEPARATOR)
    return (prefix, id) if separator and COLLECTION_NAME.fullmatch(prefix) else (collection, text)
