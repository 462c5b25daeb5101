import json
import random

import pytest


def cluster(name, centre, size, rng):
    return [
        {"vector": [rng.gauss(value, 0.05) for value in centre], "label": name} for _ in range(size)
    ]


@pytest.fixture
def clusters():
    rng = random.Random(0)
    return cluster("east", [1, 0, 0], 30, rng) + cluster("north", [0, 1, 0], 20, rng)


def report(streamssl, posts, flags=""):
    return json.loads(streamssl(f"evaluate posts --format json {flags}", posts=posts).stdout)


def test_clear_clusters_are_recovered(streamssl, clusters):
    clusters[0]["label"], clusters[1]["label"] = "East", None
    found = report(streamssl, clusters, "--per-class 3")
    assert (found["documents"], found["labelled"], found["result"]["labels"]) == (50, 49, 6)
    assert found["result"]["streamssl"]["accuracy"] == 1
    assert found["result"]["supervised"]["macro_f1"] == 1
    assert {one["name"]: one["documents"] for one in found["classes"]} == {"East": 29, "north": 20}
    assert found["confusions"] == []
    # At most half of a class is shown.
    assert [point["labels"] for point in found["curve"]] == [2, 4, 6, 10, 20, 24]


def test_hidden_labels_do_not_leak(streamssl):
    rng = random.Random(0)
    noise = [{"vector": [rng.gauss(0, 1) for _ in range(8)], "label": i % 2} for i in range(400)]
    result = report(streamssl, noise, "--per-class 20 --draws 1")["result"]
    assert result["streamssl"]["accuracy"] < 0.6
    assert result["supervised"]["accuracy"] < 0.6


def test_a_document_left_without_a_label_counts_as_wrong(streamssl):
    chain = [{"id": f"a{i}", "links": ["a0"], "label": "linked"} for i in range(5)]
    loose = [{"id": f"b{i}", "links": ["nowhere"], "label": "loose"} for i in range(5)]
    found = report(streamssl, chain + loose, "--per-class 1 --method harmonic")
    assert found["result"]["streamssl"] == {
        "accuracy": 0.5,
        "accuracy_deviation": 0,
        "macro_f1": 0.5,
    }
    assert found["confusions"] == [{"truth": "loose", "guess": None, "share": 1}]


def test_tables_for_each_collection(streamssl, clusters):
    posts = [post | {"collection": name} for post in clusters for name in ("one", "two")]
    text = streamssl("evaluate posts --draws 1", posts=posts).stdout
    assert "Collection one: 50 documents" in text
    assert "Collection two: 50 documents" in text
    assert ["north", "20", "100.0%", "100.0%", "100.0%"] in map(str.split, text.splitlines())


def test_too_few_labels(streamssl):
    run = streamssl("evaluate posts", posts=[{"text": "a", "truth": "x"}])
    assert run.exit_code == 1
    assert "--field label=NAME" in run.stderr
