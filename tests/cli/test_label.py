import csv
import gzip
import io
import json
import subprocess
import sys

POSTS = [
    {"id": "a", "text": "bright asteroid", "label": "astronomy"},
    {"id": "b", "text": "yellowstone denali", "label": "travel"},
    {"id": "c", "text": "asteroid comet"},
    {"id": "d", "text": "camp yellowstone"},
]
LABELS = {"a": "astronomy", "b": "travel", "c": "astronomy", "d": "travel"}


def printed(run):
    return [json.loads(line) for line in run.stdout.splitlines()]


def labels(run):
    return {result["id"]: result["label"] for result in printed(run)}


def test_prints_each_live_document_in_order(streamssl):
    gone = [{"id": "e", "text": "airport"}, {"id": "e", "deleted": True}]
    run = streamssl("label posts", posts=gone + POSTS)
    assert (run.exit_code, run.stderr) == (0, "")
    assert list(labels(run).items()) == list(LABELS.items())
    assert [result["source"] for result in printed(run)] == ["given"] * 2 + ["inferred"] * 2


def test_reads_gzipped_csv_from_standard_input():
    table = "Body;Topic\n" + "".join(f"{post['text']};{post.get('label', '')}\n" for post in POSTS)
    command = ["-m", "streamssl", "label", "-", "--field", "text=Body", "--field", "label=Topic"]
    run = subprocess.run(
        [sys.executable, *command], input=gzip.compress(table.encode()), capture_output=True
    )
    assert labels(run) == dict(zip("1234", LABELS.values(), strict=True))


def test_a_labels_file_overrides_and_edits_nothing(streamssl):
    sheet = "id,title,label\na,yellowstone,sky\nb,asteroid,\n"
    run = streamssl("label posts --labels sheet", posts=POSTS, sheet=sheet)
    assert labels(run) == LABELS | {"a": "sky", "c": "sky"}


def test_bad_lines_are_reported_and_the_rest_labelled(streamssl):
    run = streamssl("label posts", posts=[*POSTS, [], {"id": "v", "vector": [1, 2]}])
    assert run.exit_code == 1
    assert labels(run) == LABELS
    assert "posts, line 5: a message must be a JSON object" in run.stderr
    assert "posts, line 6: " in run.stderr
    assert "2 lines were refused" in run.stderr


def test_a_wrong_column_name_does_not_flood_the_terminal(streamssl):
    run = streamssl("label posts", posts="Body\n" + "hello\n" * 500)
    assert run.exit_code == 1
    assert "The fields are 'Body'" in run.stderr
    assert "lines 12 to 501: the same" in run.stderr
    assert len(run.stderr.splitlines()) == 12


def test_csv_is_safe_to_open(streamssl):
    posts = [{"id": "=1+1", "text": "a", "label": "@cmd"}, {"id": -5, "text": "b", "label": "x"}]
    run = streamssl("label posts --format csv", posts=posts)
    rows = list(csv.DictReader(io.StringIO(run.stdout)))
    assert [(row["id"], row["label"]) for row in rows] == [("'=1+1", "'@cmd"), ("-5", "x")]


def test_changes_end_on_the_final_labels(streamssl, monkeypatch):
    monkeypatch.setattr("streamssl.cli.reading.BATCH_SIZE", 4)
    later = [{"id": "a", "label": "sky"}, {"id": "d", "deleted": True}]
    changes = printed(streamssl("label posts --changes", posts=POSTS + later))
    assert {change["id"]: change["label"] for change in changes[:4]} == LABELS
    assert {"id": "d", "collection": "default", "deleted": True} in changes
    assert ("a", "astronomy") in [(one["id"], one.get("previous_label")) for one in changes]
    last = {change["id"]: change.get("label") for change in changes}
    assert last == {"a": "sky", "b": "travel", "c": "sky", "d": None}


def test_missing_and_stray_labels_are_pointed_out(streamssl):
    assert "nothing in collection default has a label" in streamssl("label p", p=POSTS[2:]).stderr
    assert "empty holds no messages" in streamssl("label empty", empty="").stderr
    stray = streamssl("label posts --labels sheet", posts=POSTS, sheet="id,label\nz,x\n")
    assert "Check their ids" in stray.stderr


def test_an_unknown_encoder_is_one_line(streamssl):
    run = streamssl("label posts --encoder wordlama", posts=POSTS)
    assert run.exit_code == 1
    assert run.stderr.count("\n") == 1
    assert "'wordlama'" in run.stderr
