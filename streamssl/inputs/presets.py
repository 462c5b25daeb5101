"""Turns the records of well-known producers into ours. Their other fields are kept."""

from collections.abc import Callable, Mapping
from typing import Any

from streamssl.messages import RefusedError

Record = Mapping[str, Any]


def _unwrapped(record: Record, envelope: str) -> Record:
    inner = record.get(envelope)
    return inner if isinstance(inner, Mapping) else record


def _found(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def reddit(record: Record) -> Record:
    post = _unwrapped(record, "data")  # the API's {"kind": "t3", "data": {...}}
    text = post.get("body") or post.get("selftext", post.get("body"))
    name = post.get("name")
    if not name and post.get("id") and "created_utc" in post:  # some dumps leave `name` out
        name = f"{'t1' if post.get('parent_id') else 't3'}_{post['id']}"
    fields = _found(
        id=name,
        # A removed comment stays, without words, because its replies still hang from it.
        text="" if text in ("[deleted]", "[removed]") else text,
        reply_to=post.get("parent_id"),
        timestamp=post.get("created_utc"),
    )
    return {**post, **fields, **(_outward(post) if name else {})}


def hackernews(item: Record) -> Record:
    fields = _found(html=item.get("text"), reply_to=item.get("parent"), timestamp=item.get("time"))
    return {**item, "text": None, **fields, **_outward(item)}


def _outward(post: Record) -> Record:
    """A link post's `url` is the page that it points to, which many posts may share."""
    return {"url": None, "links": [post["url"]]} if post.get("url") and post.get("title") else {}


def mastodon(status: Record) -> Record:
    shown = _unwrapped(status, "reblog")
    fields = _found(
        html=shown.get("content"),
        title=shown.get("spoiler_text"),
        reply_to=status.get("in_reply_to_id"),
        timestamp=status.get("created_at"),
    )
    boost = {} if shown is status else {"links": [shown.get("id")], "url": None}
    return {**status, **fields, **boost}


def debezium(record: Record) -> Record:
    event = _unwrapped(record, "payload")
    operation = event.get("op")
    if operation is None:  # a key, or a row that Kafka Connect has already unwrapped
        return event
    if operation == "d":
        before = event.get("before")
        return {**(before if isinstance(before, Mapping) else {}), "deleted": True}
    after = event.get("after")
    if not isinstance(after, Mapping):
        raise RefusedError("the Debezium event has no row in `after`")
    return after


PRESETS: dict[str, Callable[[Record], Record]] = {
    preset.__name__: preset for preset in (reddit, hackernews, mastodon, debezium)
}
