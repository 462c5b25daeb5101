"""Small inputs that break tools of this kind."""

import math
import random

import numpy as np
import pytest

from streamssl import Labeler, RefusedError, Settings
from streamssl.engine import Engine
from tests.engine.helpers import cluster, drain, outcomes, posts, share, solved

METHODS = ["auto", "consistency", "harmonic", "mincut"]
PAIR = [
    {"id": "a", "vector": [1, 0.1, 0, 0], "label": "A"},
    {"id": "b", "vector": [0.1, 1, 0, 0], "label": "B"},
]


@pytest.mark.parametrize("method", METHODS)
def test_a_cluster_that_nothing_reaches_has_no_label(method):
    island = [{"id": i, "vector": [0, 0, 1, i / 10]} for i in range(8)]
    labeler = solved(PAIR, island, method=method)
    for document in island:
        result = labeler.get(document["id"])
        assert (result.label, result.source, result.confidence, result.scores) == (
            None,
            "none",
            0,
            {},
        )


@pytest.mark.parametrize("method", METHODS)
def test_nothing_one_document_and_no_labels(method):
    assert list(solved(method=method).results()) == []
    assert outcomes(solved([{"id": 1, "text": "alone"}], method=method)) == {"1": (None, "none")}
    one = solved([{"id": 1, "text": "alone", "label": "A"}], method=method)
    assert outcomes(one) == {"1": ("A", "given")}
    assert share(solved(posts("tennis", 20), method=method), posts("tennis", 20), None) == 1


def test_edges_work_both_ways():
    line = [{"id": x, "vector": [x]} for x in (0, 1)] + [{"id": 10, "vector": [10], "label": "A"}]
    labeler = solved(line, method="consistency", metric="euclidean", neighbours=1)
    assert share(labeler, line, "A") == 1


@pytest.mark.parametrize("method", ["auto", "consistency"])
def test_more_labels_win_no_more_documents(method):
    many, few = cluster("A", 0, 150, 20, noise=0.2), cluster("B", 1, 150, 1, noise=0.2)
    labeler = solved(many, few, method=method)
    assert min(share(labeler, many, "A"), share(labeler, few, "B")) > 0.97


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_the_scale_of_vectors_does_not_matter(metric):
    documents = cluster("A", 0, 60, 2, noise=0.3) + cluster("B", 1, 60, 2, noise=0.3)
    scaled = [one | {"vector": [1000 * x for x in one["vector"]]} for one in documents]
    assert outcomes(solved(documents, metric=metric)) == outcomes(solved(scaled, metric=metric))


@pytest.mark.parametrize("method", METHODS)
def test_opposite_and_zero_vectors_give_sound_scores(method):
    vectors = [[1, 0], [-1, 0], [0, 1], [0, 0], [1, 1]]
    documents = [
        {"id": i, "vector": v, "label": {0: "A", 1: "B"}.get(i)} for i, v in enumerate(vectors)
    ]
    results = list(solved(documents, method=method).results())
    assert all(
        0 <= value <= 1 for one in results for value in (one.confidence, *one.scores.values())
    )
    assert results[4].label == "A"


@pytest.mark.parametrize("method", METHODS)
def test_a_given_label_stands_among_others(method):
    documents = cluster("A", 0, 30, 10)
    documents[20]["label"] = "B"
    result = solved(documents, method=method).get(documents[20]["id"])
    assert (result.label, result.source, result.confidence) == ("B", "given", 1)


def test_a_flood_of_copies_is_labelled_and_changes_no_other_label():
    ordinary = posts("football", 60, 2) + posts("recipes", 60, 2)
    texts = [
        one["text"] + " again" for one in posts("football", 3, seed=1) + posts("recipes", 2, seed=1)
    ]
    flood = [{"id": f"copy-{i}", "text": texts[i % 5]} for i in range(10_000)]
    calm, flooded = outcomes(solved(ordinary)), outcomes(solved(flood, ordinary))
    assert {id: flooded[id] for id in calm} == calm
    assert [flooded[one["id"]][0] for one in flood] == (["football"] * 3 + ["recipes"] * 2) * 2000


def test_copies_outlive_their_original():
    copies = [{"id": i, "text": "garlic onion simmer"} for i in range(4)]
    labeler = solved(copies, posts("recipes", 10, 1), posts("tennis", 10, 1))
    labeler.delete(0)
    labeler.solve()
    assert share(labeler, copies[1:], "recipes") == 1


def test_delete_nearly_all_then_add():
    documents = posts("tennis", 12, 1)
    labeler = solved(documents, [{"id": one["id"], "deleted": True} for one in documents[1:]])
    labeler.add({"id": "new", "text": "racket serve"})
    assert set(outcomes(labeler)) == {documents[0]["id"], "new"}


def test_an_edit_after_a_delete_leaves_one_document():
    labeler = solved([{"id": "a", "text": "one"}, {"id": "b", "text": "two"}])
    labeler.add([{"id": "b", "deleted": True}, {"id": "a", "text": "three"}])
    assert [result.id for result in labeler.results()] == ["a"]


def test_churn_keeps_size_and_neighbours_level():
    labeler = Labeler(retain_documents=1500, method="consistency")
    rooms, purities = [], []
    for turn in range(16):
        groups = [cluster(str(axis), axis, 125, noise=0.25, seed=turn) for axis in range(4)]
        labeler.add(one | {"timestamp": turn + 1} for group in groups for one in group)
        collection = labeler.engine.collections["default"]
        classes = np.array([id[:1] for id in collection.ledger.ids])
        nodes, others, _, _ = collection.graph.edges.of(collection.ledger.live_nodes)
        purities.append((classes[nodes] == classes[others]).mean())
        rooms.append((len(collection.ledger.ids), collection.graph.index.built))
    assert rooms[-1] == rooms[5] == (2000, True)
    assert purities[-1] > purities[2] - 0.02
    filled = collection.graph.sizes[collection.ledger.alive] / collection.settings.neighbours
    assert filled.mean() > 0.95


def test_a_new_class_spreads_at_once_after_a_restart():
    newcomers = posts("astronomy", 40)
    labeler = solved(posts("football", 40, 3), posts("recipes", 40, 3), newcomers)
    labeler.engine = engine = Engine.restore(labeler.engine.snapshot(), Settings())
    labeler.label(newcomers[0]["id"], "astronomy")
    drain(engine)
    labels = [engine.collections["default"].result(one["id"]).label for one in newcomers]
    assert labels == ["astronomy"] * 40


@pytest.mark.parametrize("method", ["auto", "consistency", "harmonic"])
def test_a_retracted_label_leaves_no_trace(method):
    documents = cluster("A", 0, 50, 3, noise=0.3) + cluster("B", 1, 50, 3, noise=0.3)
    never, labeler = solved(documents, method=method), solved(documents, method=method)
    for label in ("A", "B", "C"):
        labeler.label(documents[30]["id"], label)
        labeler.solve()
    labeler.retract(documents[30]["id"])
    labeler.solve()
    for ours, theirs in zip(labeler.results(), never.results(), strict=True):
        zeros = {"A": 0, "B": 0}  # a score that rounds to zero is left out
        assert zeros | ours.scores == pytest.approx(zeros | theirs.scores, abs=0.02)


def test_an_unrelated_cluster_gets_low_confidence():
    sports, recipes = posts("football", 60, 3) + posts("tennis", 60, 3), posts("recipes", 40)
    labeler = solved(sports, recipes)
    assert max(labeler.get(one["id"]).confidence for one in recipes) < 0.3
    assert np.median([labeler.get(one["id"]).confidence for one in sports]) > 0.8


def test_a_wrong_vector_is_refused_and_the_rest_is_taken():
    labeler = solved(PAIR)
    with pytest.raises(RefusedError, match=r"message 1: .* 2 numbers, .* have 4 .*2 more"):
        labeler.add(
            [
                {"id": "a", "vector": [1, 2]},
                {"id": "c", "vector": [math.nan, 0, 0, 0]},
                {"id": "d", "text": "no vector"},
                {"id": "e", "vector": [1, 0, 0, 0]},
            ]
        )
    assert outcomes(labeler) == {"a": ("A", "given"), "b": ("B", "given"), "e": ("A", "inferred")}


def test_one_rare_class_leaves_the_rest_unlabelled():
    rare = posts("astronomy", 70, 20)
    rest = [one for topic in ("football", "tennis", "recipes") for one in posts(topic, 200)]
    labeler = solved(rest, rare)
    assert share(labeler, rare, "astronomy") > 0.95
    assert share(labeler, rest, None) == 1
    assert labeler.predict("comet orbit eclipse planet galaxy").label == "astronomy"
    assert labeler.predict("bake the dough").label is None


def test_equal_replies_follow_their_own_threads():
    football, recipes = posts("football", 30, 2), posts("recipes", 30, 2)
    replies = [
        {"id": i, "text": "+1", "reply_to": one[9]["id"]}
        for i, one in enumerate((football, recipes))
    ]
    labeler = solved(football, recipes, replies)
    assert [labeler.get(i).label for i in range(2)] == ["football", "recipes"]


def test_the_order_of_arrival_does_not_matter():
    documents = posts("football", 15) + posts("recipes", 15)
    documents[3]["url"] = "https://example.org/match"
    messages = [
        *documents,
        {"id": "reply", "text": "I agree", "reply_to": documents[20]["id"]},
        {"id": "index", "links": ["https://example.org/match"]},
        {"url": "https://example.org/match", "label": "football"},
        {"id": documents[16]["id"], "label": "recipes"},
    ]
    forward = outcomes(solved(messages))
    assert (forward["reply"][0], forward["index"][0]) == ("recipes", "football")
    for seed in range(3):
        shuffled = random.Random(seed).sample(messages, len(messages))
        assert outcomes(solved(*([one] for one in shuffled))) == forward
