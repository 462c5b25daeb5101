"""The HTTP API and the commands built on it, against the demo."""

import csv
import io
import json
import re

import pytest
from click.testing import CliRunner

from streamssl.cli import main
from streamssl.service.errors import NotReadyError
from streamssl.service.metrics import NAMED_COLLECTIONS
from tests.servers import free_port, wait_until
from tests.web.helpers import sample

TELESCOPE = "Which telescope eyepiece shows the rings of Saturn and the moons of Jupiter?"
BREAD = "My sourdough loaf did not rise in the oven, though I kneaded the dough"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_predict_takes_one_message_or_a_list_and_adds_nothing(site, forum):
    one = site.call("/predict", "POST", {"collection": forum, "text": TELESCOPE}).json
    assert (one["label"], one["source"]) == ("astronomy", "inferred")
    many = [{"collection": forum, "html": f"<p>{text}"} for text in [BREAD, TELESCOPE] * 75]
    results = site.call("/predict", "POST", many).json
    assert [result["label"] for result in results] == ["baking", "astronomy"] * 75
    assert site.view(forum, "documents").json["total"] == len(sample())


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not valid JSON"),
        (b"\xff\xfe", 400, "not UTF-8"),
        ({"body": "x"}, 400, "no content"),
        ({"label": "x"}, 400, "no text"),
        ({"vector": [1, 2]}, 400, "come from its encoder"),
        ({"text": "x", "collection": "absent"}, 404, "no collection 'absent'"),
        ([{"text": "x"}, 7], 400, "item 2"),
        ([{"text": "x"}] * 1001, 400, "at most 1,000"),
    ],
)
def test_predict_names_the_cause_of_a_refusal(site, forum, body, status, cause):
    body = {"collection": forum} | body if isinstance(body, dict) else body
    reply = site.call("/predict", "POST", body)
    assert reply.status == status and cause in reply.text


@pytest.mark.parametrize(
    ("view", "method", "body", "query", "status", "cause"),
    [
        ("documents", "GET", None, {"least": "nan"}, 400, "least"),
        ("documents", "GET", None, {"class": "x"}, 400, "class"),
        ("review", "GET", None, {"limit": 10**6}, 400, "limit"),
        ("document", "GET", None, {}, 400, "id"),
        ("document", "GET", None, {"id": "nobody"}, 404, "no document 'nobody'"),
        ("label", "PUT", {"label": "x"}, {"id": "nobody"}, 404, "no document 'nobody'"),
        ("label", "PUT", {"label": " "}, {"id": "p2"}, 400, "empty"),
        ("label", "PUT", {"label": ["x"]}, {"id": "p2"}, 400, "label"),
        ("label", "PUT", b'{"label": "\xff"}', {"id": "p2"}, 400, "UTF-8"),
        ("label", "PUT", {}, {"id": "p2"}, 400, "label"),
    ],
)
def test_a_bad_request_names_its_cause(site, forum, view, method, body, query, status, cause):
    reply = site.view(forum, view, method, body, **query)
    assert reply.status == status and cause in reply.text


def test_a_label_reports_what_it_replaced_and_how_many_followed(site):
    records = sample()
    name = site.load(r | {"label": None} if r["topic"] == "baking" else r for r in records)
    loaf = next(r["id"] for r in records if r.get("label") == "baking")
    first = site.view(name, "label", "PUT", {"label": "Bread"}, id=loaf).json
    members = site.redis.zcard(site.demo.connections.keys.members(name, "Bread"))
    assert first["previous"] is None
    assert first["changed"] >= members - 1 > 10
    second = site.view(name, "label", "PUT", {"label": None}, id=loaf).json
    assert second["previous"] == {"label": "Bread"}
    assert site.view(name, "label", "DELETE", id=loaf).json["previous"] == {"label": None}
    assert site.in_redis(name, loaf)["source"] == "inferred"
    assert wait_until(lambda: site.view(name, "overview").json["changes"])


def test_explain_prints_what_the_page_shows(site, forum):
    page = site.view(forum, "document", id="p4").json
    assert page["document"]["result"]["label"] == site.in_redis(forum, "p4")["label"]
    assert page["examples"][0]["document"]["result"]["id"] == "p1"  # the post that it answers
    output = site.run("explain", "p4", "--collection", forum).stdout
    assert output.startswith("p4 is networking, with ")
    for entry in page["examples"] + page["neighbours"][:3]:
        assert f"{entry['share']:4.0%}  {entry['document']['result']['id']} (" in output
    words = [word for word, _ in page["words"]]
    assert "dhcp" in words and ", ".join(words) in output


def test_explain_takes_any_id_and_keeps_control_characters_from_the_terminal(site):
    id = "https://example.com/a b/../?q=1&r=%2F#" + "é" * 1900
    name = site.load([{"id": id, "text": "red \x1b[31m alert", "label": "x\x07"}])
    result = site.run("explain", id, "--collection", name)
    assert result.stdout.startswith(f"{id} is x\\x07, as given\n  red \\x1b[31m alert\n")


def test_a_mention_is_shown_in_its_context(site):
    text = "far away " * 500 + "the bank of the river"
    start = text.index("bank")
    name = site.load([{"id": 1, "text": text, "target": [start, start + 4]}])
    assert "the ⟦bank⟧ of" in site.view(name, "documents").json["documents"][0]["text"]


def test_commands_fail_in_one_line(site, forum):
    missing = site.run("explain", "nobody", "--collection", forum)
    assert missing.exit_code == 1
    assert missing.stderr == f"Error: collection {forum} has no document 'nobody'\n"
    absent = site.run("export", "--collection", "absent", "--format", "csv")
    assert absent.stdout == "" and "there is no collection 'absent'" in absent.stderr
    alone = CliRunner().invoke(main, ["predict", "x", "--url", f"http://127.0.0.1:{free_port()}"])
    assert alone.exit_code == 1 and "start `streamssl run`" in alone.stderr
    malformed = site.run("export", "--token", "two\nlines")
    assert "malformed" in malformed.stderr and "lines" not in malformed.stderr


def test_the_predict_command_takes_texts_or_a_file(site, forum, tmp_path):
    texts = site.run("predict", TELESCOPE, BREAD, "--collection", forum)
    assert [row["label"] for row in lines(texts.stdout)] == ["astronomy", "baking"]
    path = tmp_path / "drafts.csv"
    path.write_text(f'id,Body\nd1,"{BREAD}"\n')
    file = site.run("predict", "--file", str(path), "--field", "text=Body", "--collection", forum)
    assert [(row["id"], row["label"]) for row in lines(file.stdout)] == [("d1", "baking")]


def test_export_agrees_with_redis(site, forum, monkeypatch):
    monkeypatch.setattr("streamssl.service.web.export.TURN", 100)
    rows = lines(site.run("export", "--collection", forum).stdout)
    assert sorted(row["id"] for row in rows) == sorted(record["id"] for record in sample())
    assert all(row["label"] == site.in_redis(forum, row["id"])["label"] for row in rows)


def test_an_export_that_breaks_off_fails(site, forum, monkeypatch):
    turns = iter([[]])

    def read_once(*_):
        for rows in turns:
            return rows
        raise NotReadyError("the daemon is stopping")

    monkeypatch.setattr("streamssl.service.web.export.TURN", 100)
    monkeypatch.setattr("streamssl.service.web.export.results_by_id", read_once)
    result = site.run("export", "--collection", forum)
    assert result.exit_code == 1 and "broke off" in result.stderr


def test_exported_csv_holds_no_formula(site):
    name = site.load([{"id": "=1+1", "text": "sum", "label": "@SUM(A1)"}])
    for flags in ([], ["--labels"]):
        output = site.run("export", "--collection", name, "--format", "csv", *flags).stdout
        (row,) = csv.DictReader(io.StringIO(output))
        assert (row["id"], row["label"]) == ("'=1+1", "'@SUM(A1)")


@pytest.mark.parametrize("form", ["json", "csv"])
def test_exported_labels_carry_over_through_send(site, tmp_path, form):
    documents = [{"id": id, "text": f"post {id}"} for id in ("=own", "007", "cleared", "plain")]
    labels = {"=own": "-minus", "cleared": "wrong"}
    overrides = {"007": 'a, "b"', "waiting": "later", "cleared": None}
    name = site.load(document | {"label": labels.get(document["id"])} for document in documents)
    site.load(({"id": id, "label": label} for id, label in overrides.items()), name)
    exported = site.run("export", "--labels", "--collection", name, "--format", form)
    assert ('say "no label"' in exported.stderr) == (form == "csv")

    path = tmp_path / f"labels.{form}"
    path.write_text(exported.stdout.replace(name, f"{name}-copy"))
    site.load(documents, f"{name}-copy")
    arguments = ["send", "--labels", str(path), "--broker", site.demo.connections.broker]
    assert CliRunner().invoke(main, arguments).exit_code == 0

    def carried():
        return {row["id"]: row["label"] for row in lines(site.view(f"{name}-copy", "labels").text)}

    expected = {id: to for id, to in (labels | overrides).items() if to or form == "json"}
    wait_until(lambda: len(carried()) == len(expected))
    assert carried() == expected


def test_metrics_name_a_bounded_number_of_collections(site, forum):
    site.load({"id": 1, "vector": [1, 2], "collection": f"small{i}"} for i in range(60))
    wait_until(lambda: "(other)" in site.call("/metrics").text)
    metrics = site.call("/metrics").text
    counts = dict(re.findall(r'^streamssl_documents\{collection="(.+)"\} (.+)$', metrics, re.M))
    assert len(counts) == NAMED_COLLECTIONS + 1
    assert float(counts[forum]) == len(sample())
    assert float(counts["(other)"]) > 10
    assert "astronomy" not in metrics
