"""Checks each field of a message and gives it its one form. Any of them may be a CSV cell."""

import json
import math
import re
import reprlib
import struct
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from numbers import Integral, Real
from typing import Any

import msgspec

from streamssl.messages import RefusedError

MAX_MESSAGE_BYTES = 16 * 2**20
MAX_ID_LENGTH = 4096
MAX_CLASS_LENGTH = 256
MAX_LINKS = 10_000
MAX_DIMENSIONS = 16_384
MAX_VECTOR_NORM = 1e18  # squared distances must fit in a float32
COLLECTION_NAME = re.compile(r"[A-Za-z0-9_-]{1,128}")

_LATEST_SECONDS = 1e11  # the year 5138; as milliseconds, 1973
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def decode_json(data: bytes | str) -> Any:
    if len(data) > MAX_MESSAGE_BYTES:
        raise RefusedError(f"the message is larger than {MAX_MESSAGE_BYTES >> 20} MiB")
    try:
        try:
            return msgspec.json.decode(data)
        except msgspec.DecodeError:
            # Only this parser takes half a surrogate pair, or a NaN for its field to refuse.
            return json.loads(data if isinstance(data, str) else data.decode("utf-8-sig"))
    except UnicodeError:
        raise RefusedError("the message is not UTF-8") from None
    except RecursionError:
        raise RefusedError("the JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        raise RefusedError(f"not valid JSON: {error.msg}, character {error.pos + 1}") from None
    except ValueError:
        raise RefusedError("the JSON holds a number that is too long") from None


def _expected(what: str, value: Any) -> RefusedError:
    return RefusedError(f"must be {what}, not {reprlib.repr(value)}")


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise _expected("a string", value)
    if value.isascii():
        return str(value)
    # Half a surrogate pair, left where a producer cut an emoji in two, becomes U+FFFD.
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _name(value: Any, longest: int) -> str:
    if isinstance(value, str):
        name = _text(value)
    elif isinstance(value, Integral) and not isinstance(value, bool):
        name = str(value)
    elif isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        name = str(int(value))  # data frames write 7 as 7.0 in a column with gaps
    else:
        raise _expected("a string or an integer", value)
    if len(name) > longest:
        raise RefusedError(f"is longer than {longest:,} characters")
    return name


def identifier(value: Any) -> str:
    return _name(value, MAX_ID_LENGTH)


def _class_name(value: Any) -> str:
    return _name(value, MAX_CLASS_LENGTH).strip()


def collection_name(value: Any) -> str:
    if isinstance(value, str | int) and COLLECTION_NAME.fullmatch(str(value)):
        return str(value)
    raise RefusedError(
        f"{reprlib.repr(value)} cannot name a collection: use up to 128 of A-Z, a-z, 0-9, _ and -"
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _list(value: Any, what: str) -> list[Any] | tuple[Any, ...]:
    if isinstance(value, str):
        value = _cell_json(value, what) if value.startswith("[") else value.split()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        raise _expected(what, value)
    return value


def _cell_json(cell: str, what: str) -> Any:
    try:
        return decode_json(cell)
    except RefusedError:
        raise _expected(f"{what}, written as JSON", cell) from None


def _vector(value: Any) -> bytes:
    numbers = _list(value, "a list of numbers")
    if len(numbers) > MAX_DIMENSIONS:
        raise RefusedError(f"has {len(numbers):,} dimensions; the limit is {MAX_DIMENSIONS:,}")
    try:
        norm = math.hypot(*numbers)
    except (TypeError, OverflowError):
        raise _expected("a list of numbers", value) from None
    if not math.isfinite(norm):
        raise RefusedError("holds NaN or an infinity; every number must be finite")
    if norm > MAX_VECTOR_NORM:
        raise RefusedError(f"has a norm above {MAX_VECTOR_NORM:g}; scale it down")
    return struct.pack(f"<{len(numbers)}f", *numbers)


def _links(value: Any) -> tuple[str, ...]:
    links = [value] if _is_number(value) else _list(value, "a list of ids or URLs")
    if len(links) > MAX_LINKS:
        raise RefusedError(f"has {len(links):,} entries; the limit is {MAX_LINKS:,}")
    return tuple(dict.fromkeys(identifier(link) for link in links if link not in (None, "")))


def _prior(value: Any) -> dict[str, float]:
    what = "an object of classes and probabilities from 0 to 1"
    if isinstance(value, str):
        value = _cell_json(value, what)
    if not isinstance(value, Mapping):
        raise _expected(what, value)
    prior = {_class_name(name): share for name, share in value.items() if share is not None}
    if not all(name and _is_number(share) and 0 <= share <= 1 for name, share in prior.items()):
        raise _expected(what, value)
    return {name: float(share) for name, share in prior.items()}


def _target(value: Any) -> tuple[int, int]:
    what = "two integers, [start, end]"
    span = _list(value, what)
    if len(span) != 2 or not all(isinstance(end, Integral) and _is_number(end) for end in span):
        raise _expected(what, value)
    return int(span[0]), int(span[1])


def _tags(value: Any) -> tuple[str, ...]:
    return tuple(map(_text, _list(value, "a list of tags")))


def _timestamp(value: Any) -> float:
    try:
        # Eight digits are ISO 8601's short date.
        if isinstance(value, str) and not re.fullmatch(r"(?!\d{8}$)-?\d+(\.\d*)?", value):
            value = datetime.fromisoformat(value.strip().removesuffix(" UTC").upper())
        if isinstance(value, datetime):
            return value.replace(tzinfo=value.tzinfo or UTC).timestamp()
        if isinstance(value, str) or _is_number(value):
            for per_second in (1, 1e3, 1e6):
                if abs(seconds := float(value) / per_second) < _LATEST_SECONDS:
                    return seconds
    except (ValueError, OverflowError):
        pass
    raise _expected("ISO 8601 (2027-01-31T09:30:00Z), or Unix seconds or milliseconds", value)


def _truth(value: Any) -> bool:
    truth = _TRUTHS.get(str(value).lower()) if isinstance(value, str | int) else None
    if truth is None:
        raise _expected("true or false", value)
    return truth


LABEL_FIELDS: dict[str, Callable[[Any], Any]] = {
    "id": identifier,
    "url": identifier,
    "collection": collection_name,
    "label": _class_name,
}
FIELDS: dict[str, Callable[[Any], Any]] = LABEL_FIELDS | {
    "text": _text,
    "title": _text,
    "html": _text,
    "vector": _vector,
    "links": _links,
    "reply_to": identifier,
    "prior": _prior,
    "target": _target,
    "pos": _tags,
    "timestamp": _timestamp,
    "deleted": _truth,
}


def read_fields(record: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of `fields` that the record has, checked. Null and "" count as absent."""
    values = {}
    for name, value in record.items():
        if name in fields and value is not None and (not isinstance(value, str) or value):
            try:
                values[name] = fields[name](value)
            except RefusedError as error:
                raise RefusedError(f"`{name}` {error}") from None
    return values
