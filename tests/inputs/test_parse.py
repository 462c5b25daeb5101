import json
import struct

import numpy as np
import pytest

from streamssl.inputs.keys import encode_key
from streamssl.inputs.parse import Parser
from streamssl.messages import Deletion, Document, Label, RefusedError, Retraction


def parse(value, key=None, labels_only=False, **options):
    if isinstance(value, dict):
        value = json.dumps(value).encode()
    return Parser(**options).kafka(key, value, received=0.0, labels_only=labels_only)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"id": 7, "text": "a", "label": 0}, Document(id="7", text="a", label="0")),
        ({"id": 7.0, "text": "a", "label": " Sky "}, Document(id="7", text="a", label="Sky")),
        ({"id": "a", "text": "a", "label": None, "url": None, "x": {}}, Document(id="a", text="a")),
        ({"url": "http://a/", "title": "t"}, Document(id="http://a/", url="http://a/", title="t")),
        ({"id": "a", "text": "cut \ud83d"}, Document(id="a", text="cut \ufffd")),
        ({"id": "a", "text": "a", "score": float("nan")}, Document(id="a", text="a")),
        ({"id": "2", "reply_to": "1.0"}, Document(id="2", reply_to="1")),
        ({"id": "a", "text": ""}, Document(id="a")),
        ({"id": "a", "links": [1, "b", 1]}, Document(id="a", links=("1", "b"))),
        ({"id": "a", "reply_to": 1, "label": "x"}, Document(id="a", reply_to="1", label="x")),
        ({"id": "a", "prior": {"x": 1}, "label": "y"}, Document(id="a", prior={"x": 1}, label="y")),
        ({"id": "a", "vector": [1, 0.5]}, Document(id="a", vector=struct.pack("<2f", 1, 0.5))),
        ({"id": "a", "text": "a", "deleted": False}, Document(id="a", text="a")),
        ({"id": "a", "text": "a", "deleted": True}, Deletion(id="a")),
        ({"id": "a", "label": "x", "collection": "c"}, Label(id="a", label="x", collection="c")),
        ({"id": "a", "label": "x", "text": ""}, Label(id="a", label="x")),
        ({"url": "http://a/", "label": None}, Label(id="http://a/", label=None)),
    ],
)
def test_documents_topic(record, expected):
    assert parse(record) == expected


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"id": "a", "label": "x", "title": "t", "vector": "junk"}, Label(id="a", label="x")),
        ({"id": "a", "label": "x", "deleted": True}, Label(id="a", label="x")),
        ({"id": "a", "label": None}, Label(id="a", label=None)),
        ({"id": "a", "label": " "}, None),
    ],
)
def test_labels_topic(record, expected):
    assert parse(record, labels_only=True) == expected


def test_a_label_message_without_a_label_is_refused():
    with pytest.raises(RefusedError, match=r"no label found.*'class'"):
        parse({"id": "a", "class": "x"}, labels_only=True)


def test_the_key_stands_in_for_the_id():
    key = encode_key("forum", "7")
    assert parse({"text": "a"}, key) == Document(id="7", collection="forum", text="a")
    assert parse({"text": "a", "url": "u"}, b"7").id == "u"
    assert parse({"id": "a", "text": "a"}, b"\xff\x00").id == "a"


def test_tombstones():
    assert parse(None, b"forum/7") == Deletion(id="forum/7")
    assert parse(None, b"7", collection="forum") == Deletion(id="7", collection="forum")
    assert parse(None, encode_key("c", "7"), labels_only=True) == Retraction(id="7", collection="c")
    with pytest.raises(RefusedError, match="needs a key"):
        parse(None)


@pytest.mark.parametrize(
    "timestamp",
    [
        1_700_006_400,
        1_700_006_400_000,
        "1700006400.0",
        "2023-11-15",
        "20231115",
        "2023-11-15T00:00:00Z",
        "2023-11-15 00:00:00",
        "2023-11-15T01:00:00.000+01:00",
    ],
)
def test_timestamps(timestamp):
    assert parse({"id": "a", "text": "a", "timestamp": timestamp}).timestamp == 1_700_006_400


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"id": True}, "`id` must be a string or an integer"),
        ({"id": "x" * 5000}, "`id` is longer than 4,096"),
        ({"id": None}, "no id or url"),
        ({"text": None, "Body": "b"}, "no content.*'Body'.*--field text="),
        ({"text": 5}, "`text` must be a string"),
        ({"label": ["a", "b"]}, "`label` must be a string or an integer"),
        ({"collection": "../up"}, "cannot name a collection"),
        ({"collection": "a:doc"}, "cannot name a collection"),
        ({"collection": "a\n"}, "cannot name a collection"),
        ({"vector": [1, float("nan")]}, "`vector` holds NaN"),
        ({"vector": [1e39]}, "`vector` has a norm above"),
        ({"vector": [[1, 2]]}, "`vector` must be a list of numbers"),
        ({"vector": [0] * 16_385}, "the limit is 16,384"),
        ({"links": list(range(10_001))}, "the limit is 10,000"),
        ({"prior": {"x": -0.1}}, "`prior` must be"),
        ({"target": [2, 9]}, "no span of `text`"),
        ({"target": [0, 1], "pos": ["N"]}, "1 tags for 2 words"),
        ({"timestamp": "01/02/2024"}, "`timestamp` must be ISO 8601"),
        ({"timestamp": 1e300}, "`timestamp` must be ISO 8601"),
        ({"deleted": "perhaps"}, "`deleted` must be true or false"),
    ],
)
def test_refusals_name_the_cause(fields, cause):
    with pytest.raises(RefusedError, match=cause):
        parse({"id": "a", "text": "a b"} | fields)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b"{", "not valid JSON"),
        (b"", "not valid JSON"),
        (b"\xff\xfe\x00", "not UTF-8"),
        (b'{"id": "a", "text": "\xe9"}', "not UTF-8"),
        (b"[1]", "must be a JSON object"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"id": "a", "text": "' + b"a" * 2**24 + b'"}', "larger than 16 MiB"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_unreadable_values(value, cause):
    with pytest.raises(RefusedError, match=cause):
        parse(value)


def test_numpy_values_are_taken():
    record = {"id": np.int64(3), "vector": np.array([1, 2], np.float32), "label": np.str_("x")}
    expected = Document(id="3", vector=struct.pack("<2f", 1, 2), label="x")
    assert Parser().record(record, received=0.0) == expected


def test_fields_are_columns_or_expressions():
    fields = {"id": "Ticket no.", "text": "join(' ', parts[].body)", "label": "target"}
    record = {"Ticket no.": 4, "parts": [{"body": "a"}, {"body": "b"}], "target": "x"}
    assert parse(record, fields=fields) == Document(id="4", text="a b", label="x")


def test_a_mapped_field_hides_the_field_of_our_name():
    assert parse({"id": "a", "text": "a", "label": "x"}, fields={"label": "gold"}).label is None


def test_our_own_names_still_work_under_a_mapping():
    fields = {"id": "Key", "text": "Body", "label": "Team"}
    record = {"id": "a", "text": "a", "label": "x"}
    assert parse(record, fields=fields) == Document(**record)
    assert parse(record, fields=fields, labels_only=True) == Label(id="a", label="x")


def test_reddit():
    post = {"id": "a", "name": "t3_a", "title": "T", "selftext": "", "url": "http://b/"}
    comment = {"id": "b", "body": "[removed]", "parent_id": "t3_a", "created_utc": "1700000000"}
    assert parse(post, preset="reddit") == Document(id="t3_a", title="T", links=("http://b/",))
    assert parse({"kind": "t1", "data": comment}, preset="reddit") == Document(
        id="t1_b", reply_to="t3_a", timestamp=1_700_000_000
    )


def test_hacker_news():
    story = {"id": 1, "title": "T", "url": "http://b/", "time": 5}
    comment = {"id": 2, "parent": 1, "text": "It&#x27;s<p>fine"}
    assert parse(story, preset="hackernews") == Document(
        id="1", title="T", links=("http://b/",), timestamp=5
    )
    assert parse(comment, preset="hackernews") == Document(id="2", text="It's fine", reply_to="1")
    assert parse({"id": 2, "deleted": True}, preset="hackernews") == Deletion(id="2")


def test_mastodon():
    link = (
        '<a href="https://b.org/c"><span class="invisible">https://</span><span>b.org/c</span></a>'
    )
    status = {"id": "1", "content": f"<p>See {link}</p>", "in_reply_to_id": "0", "reblog": None}
    assert parse(status, preset="mastodon") == Document(
        id="1", text="See https://b.org/c", links=("https://b.org/c",), reply_to="0"
    )
    boost = parse({"id": "2", "content": "", "reblog": status}, preset="mastodon")
    assert (boost.id, boost.text, boost.links[0]) == ("2", "See https://b.org/c", "1")


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: {"schema": {}, "payload": x}])
def test_debezium(wrap):
    options = {"preset": "debezium", "fields": {"text": "body"}}
    key = json.dumps(wrap({"post_id": 5})).encode()
    row = {"post_id": 5, "body": "a"}
    created = wrap({"op": "c", "before": None, "after": row})
    deleted = wrap({"op": "d", "before": row, "after": None})
    assert parse(created, key, **options) == Document(id="5", text="a")
    assert parse(deleted, key, **options) == Deletion(id="5")
    assert parse(None, key, **options) == Deletion(id="5")
