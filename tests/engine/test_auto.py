"""What `auto` learns beyond propagation."""

import random

import numpy as np
import pytest

from streamssl.engine import solving
from tests.engine.helpers import cluster, drain, posts, share, solved


@pytest.mark.parametrize(("first", "joiner"), [(0x430, " "), (0x4E00, "")], ids=["cyrillic", "han"])
def test_scripts_that_the_encoder_does_not_know(first, joiner):
    def spell(text):
        return joiner.join("".join(chr(first + ord(c) - 97) for c in word) for word in text.split())

    groups = {
        topic: posts(topic, 60, 1, spell=spell) for topic in ("tennis", "recipes", "astronomy")
    }
    labeler = solved(*groups.values())
    assert min(share(labeler, group, topic) for topic, group in groups.items()) > 0.95


def test_trust_in_links_and_in_replies_is_learned():
    draw, groups = (
        random.Random(0),
        [cluster(name, axis, 150, 3, 0.2) for axis, name in enumerate("ABC")],
    )
    everyone = [one for group in groups for one in group]
    for group in groups:
        for one in group:
            one["reply_to"], one["links"] = draw.choice(group)["id"], [draw.choice(everyone)["id"]]
    labeler = solved(everyone)
    assert labeler.summary().link_trust < 0.1 < 1.5 < labeler.summary().reply_trust
    assert share(labeler, groups[0], "A") > 0.97


def test_label_counts_count_only_where_they_mirror_the_documents():
    def lean(sizes):
        groups = cluster("A", 0, sizes[0], 36, 0.3), cluster("B", 1, sizes[1], 4, 0.3)
        return -np.diff(solved(*groups).collection().model.judge.log_sizes)[0]

    assert lean((540, 60)) > 1 > 0.4 > lean((300, 300))


@pytest.mark.parametrize("text", ["The senate passed the tax bill today", "Десо Бесиге"])
def test_a_document_unlike_any_other_has_low_confidence(text):
    labeler = solved(*(posts(topic, 60, 2) for topic in ("tennis", "recipes", "astronomy")))
    assert labeler.predict("comet orbit planet").confidence > 0.9
    assert labeler.predict(text).confidence < 0.6
    labeler.add({"id": "stranger", "text": text})
    labeler.solve()
    assert labeler.get("stranger").confidence < 0.6


def test_confidence_matches_accuracy():
    groups = [cluster(name, axis, 300, 25, noise=0.5) for axis, name in enumerate("ABC")]
    results = [one for one in solved(*groups).results() if one.source == "inferred"]
    accuracy = np.mean([one.label == one.id[0] for one in results])
    assert accuracy < 0.9
    assert np.mean([one.confidence for one in results]) == pytest.approx(accuracy, abs=0.08)


def test_min_confidence_withholds_labels():
    groups = [cluster(name, axis, 100, 5, noise=0.5) for axis, name in enumerate("AB")]
    results = list(solved(*groups, min_confidence=0.95).results())
    assert {one.source for one in results} == {"given", "inferred", "none"}
    assert all((one.label is None) == (one.confidence < 0.95) for one in results)


@pytest.mark.parametrize("method", ["auto", "consistency", "harmonic", "mincut"])
def test_priors_alone_label_their_neighbours(method):
    tennis, recipes = posts("tennis", 30), posts("recipes", 30)
    tennis[0]["prior"], recipes[0]["prior"] = (
        {"sport": 0.9, "food": 0.1},
        {"sport": 0.2, "food": 0.8},
    )
    labeler = solved(tennis, recipes, method=method)
    assert (share(labeler, tennis, "sport"), share(labeler, recipes, "food")) == (1, 1)


def test_a_new_document_has_its_prior_on_arrival_as_predicted():
    labeler = solved(posts("tennis", 50, 3), posts("recipes", 50, 3))
    predicted, solves = labeler.predict("a backhand volley"), labeler.summary().solves
    labeler.add({"id": "late", "text": "a backhand volley"})
    drain(labeler.engine)
    result, collection = labeler.get("late"), labeler.collection()
    assert labeler.summary().solves == solves
    assert (result.label, predicted.label) == ("tennis", "tennis")
    assert result.scores == pytest.approx(predicted.scores, abs=0.05)
    for_tennis, for_recipes = collection.model.evidence[collection.ledger.nodes["late"], :2]
    assert for_tennis > for_recipes


def test_suggestions_go_to_the_groups_without_a_label():
    topics = ("football", "tennis", "recipes", "astronomy")
    labeler = solved(*(posts(topic, 50) for topic in topics))
    assert {one.id.split("-")[0] for one in labeler.suggest(4)} == set(topics)
    labeler.add({"id": f"{topic}-0-0", "label": topic} for topic in topics[:2])
    assert {one.id.split("-")[0] for one in labeler.suggest(2)} == set(topics[2:])


@pytest.mark.parametrize("method", ["auto", "consistency", "harmonic"])
def test_a_wrong_label_is_suspected(method):
    labeler = solved(posts("tennis", 60, 6), posts("recipes", 60, 6), method=method)
    assert labeler.suspects() == []
    labeler.label("tennis-0-30", "recipes")
    [(given, instead)] = labeler.suspects()
    assert (given.id, given.label, instead.label) == ("tennis-0-30", "recipes", "tennis")


def test_earlier_guesses_are_scored_as_labels_arrive():
    labeler = solved(posts("tennis", 30, 2), posts("recipes", 30, 2))
    labeler.publish()
    labeler.add(
        {"id": f"tennis-0-{i}", "label": "tennis" if i < 13 else "recipes"} for i in range(10, 14)
    )
    assert (labeler.summary().checked_guesses, labeler.summary().live_accuracy) == (4, 0.75)


def solve_at_rest(engine):
    solve = engine.begin_solve(force=True)
    solve.run()
    engine.finish_solve(solve)


def test_a_large_collection_calibrates_again_once_its_labels_are_replaced(monkeypatch):
    monkeypatch.setattr(solving, "ALWAYS_CALIBRATED", 0)
    groups = {name: cluster(name, axis, 200, 10, 0.5) for axis, name in enumerate("AB")}
    labeler = solved(*groups.values())
    model = labeler.collection().model

    def replace(places):
        for name, group in groups.items():
            for place in places:
                labeler.label(group[place]["id"], None)
                labeler.label(group[place + 100]["id"], name)
        solve_at_rest(labeler.engine)

    first = model.calibration
    replace([0])
    assert model.calibration is first
    replace([1, 2, 3])
    assert model.calibration is not first


def test_the_solve_after_a_burst_does_not_keep_an_early_calibration(monkeypatch):
    monkeypatch.setattr(solving, "ALWAYS_CALIBRATED", 0)
    labeler = solved(*(cluster(name, axis, 50, 4, 0.5) for axis, name in enumerate("AB")))
    model = labeler.collection().model
    early = model.calibration
    labeler.add(cluster("A", 0, 200, 0, 0.5, seed=1) + cluster("B", 1, 200, 0, 0.5, seed=1))
    solve_at_rest(labeler.engine)
    assert model.calibration is not early
