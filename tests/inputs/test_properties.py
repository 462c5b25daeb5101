"""Whatever arrives, the parser gives a message that survives being sent again, or a refusal."""

import csv
import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from streamssl.inputs.keys import decode_key, encode_key
from streamssl.inputs.parse import Parser
from streamssl.inputs.presets import PRESETS
from streamssl.inputs.serialize import to_kafka, topic_of
from streamssl.inputs.tables import escape_formula, read_table
from streamssl.inputs.values import COLLECTION_NAME, FIELDS
from streamssl.messages import RefusedError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

texts = st.text(st.characters(codec=None) | st.sampled_from("\ud83d\x1f <>[{1"), max_size=8)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts
FOREIGN = ["data", "name", "body", "parent_id", "content", "reblog", "payload", "op", "after"]
names = st.sampled_from([*FIELDS, *FOREIGN])
anything = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3)
)
valid_records = st.fixed_dictionaries(
    {"id": st.integers() | texts.filter(bool), "text": texts},
    optional={
        "collection": st.from_regex(COLLECTION_NAME, fullmatch=True),
        "title": texts,
        "html": texts,
        "label": st.none() | st.integers() | texts,
        "vector": st.lists(st.floats(-1e6, 1e6), max_size=3),
        "links": st.lists(st.integers() | texts, max_size=3),
        "prior": st.dictionaries(st.sampled_from("abc"), st.floats(0, 1)),
        "timestamp": st.integers(0, 10**13),
    },
)
damaged_records = st.builds(
    dict.__or__, valid_records, st.dictionaries(names, anything, max_size=2)
)


def assert_survives_sending(message):
    again = Parser().kafka(
        *to_kafka(message), received=0.0, labels_only=topic_of(message) == "labels"
    )
    assert again == message


@seeded
@given(valid_records)
def test_valid_records_are_taken(record):
    assert_survives_sending(Parser().record(record, received=0.0))


@seeded
@given(
    st.none() | st.binary() | anything.map(json.dumps).map(str.encode),
    st.none() | st.binary() | damaged_records.map(json.dumps).map(str.encode),
    st.sampled_from([None, *PRESETS]),
    st.booleans(),
)
def test_anything_else_is_taken_or_refused_in_one_line(key, value, preset, labels_only):
    try:
        message = Parser(preset=preset).kafka(key, value, received=0.0, labels_only=labels_only)
    except RefusedError as error:
        assert len(str(error).encode().splitlines()) == 1
    else:
        if message is not None:
            assert_survives_sending(message)


@seeded
@given(st.sampled_from(["default", "a", "a-b"]), st.text("a\x1f/:default", min_size=1))
def test_keys_are_unambiguous(collection, id):
    assert decode_key(encode_key(collection, id)) == (collection, id)


@seeded
@given(st.text("'=+-@1a, \"", min_size=1).map(str.strip).filter(bool))
def test_a_cell_made_safe_for_spreadsheets_reads_back(cell):
    file = io.StringIO()
    csv.writer(file).writerows([["id", "label"], ["a", escape_formula(cell)]])
    file.seek(0)
    assert list(read_table(file, {"id", "label"})) == [(2, {"id": "a", "label": cell})]
