"""The contract for documents, labels, classes and collections."""

import doctest
import time

import numpy as np
import pytest

import streamssl.labeler
from streamssl import Labeler, RefusedError, Settings
from streamssl.engine import Engine, StaleSnapshotError
from streamssl.engine.classes import MAX_CLASSES
from streamssl.messages import Document
from tests.engine.helpers import cluster, drain, outcomes, posts, solved


def test_the_labeler_example_runs():
    assert doctest.testmod(streamssl.labeler) == (0, 3)


def test_a_label_message_overrides_the_documents_own_label():
    labeler = solved([{"id": 1, "text": "first", "label": "own"}])
    labeler.add({"id": 1, "text": "edited"})
    assert labeler.get(1).label == "own"
    labeler.label(1, "corrected")
    labeler.add({"id": 1, "text": "crawled again", "label": "own"})
    assert labeler.get(1).label == "corrected"
    labeler.label(1, None)
    assert labeler.get(1).source == "none"
    labeler.retract(1)
    assert labeler.get(1).label == "own"
    labeler.add([{"id": 1, "deleted": True}, {"id": 1, "text": "back"}])
    assert labeler.get(1).source == "none"


def test_classes_match_without_case_and_keep_their_first_spelling():
    labeler = solved(
        [{"id": i, "text": f"text {i}", "label": name} for i, name in enumerate(["Spam", " SPAM "])]
    )
    assert labeler.summary().given == {"Spam": 2}


def test_labels_and_links_wait_for_their_documents():
    labeler = solved([{"id": "a", "label": "A"}, {"id": "b", "text": "hello", "links": ["a", "c"]}])
    assert (labeler.summary().waiting_labels, labeler.summary().waiting_links) == (1, 2)
    labeler.add({"id": "a", "text": "world"})
    assert (labeler.summary().waiting_labels, labeler.summary().waiting_links) == (0, 1)


def test_the_same_content_again_publishes_nothing():
    engine = Engine(Settings())
    engine.apply([Document(id="a", text="hello", received=1)])
    drain(engine)
    assert engine.apply([Document(id="a", text="hello", received=2)]).facts == []
    assert drain(engine) == []


def test_collections_are_independent_and_go_when_empty():
    labeler = Labeler(collections={"cut": Settings(method="mincut")})
    labeler.add(
        [{"id": 1, "text": "a", "label": "A"}, {"id": 1, "vector": [1], "collection": "cut"}]
    )
    assert (labeler.get(1).label, labeler.get(1, "cut").label) == ("A", None)
    assert labeler.summary("cut").method == "mincut"
    labeler.delete(1, "cut")
    assert [one.deleted for one in labeler.publish()] == [["1"]]
    assert list(labeler.engine.collections) == ["default"]


def test_too_many_classes_are_refused():
    labeler = solved(posts("tennis", 3, 1), posts("recipes", 3, 1), method="mincut")
    with pytest.raises(RefusedError, match="two classes"):
        labeler.label("tennis-0-1", "third")
    labeler = solved({"id": i, "label": i} for i in range(MAX_CLASSES))
    with pytest.raises(RefusedError, match="1,000 classes"):
        labeler.label("more", "more")
    labeler.label(0, "renamed")


def test_retention_spares_labelled_documents():
    documents = [
        one | {"timestamp": time.time() - 86400 * (10.5 - i)}
        for i, one in enumerate(posts("tennis", 10, 1))
    ]
    ids = [one["id"] for one in documents]
    assert list(outcomes(solved(documents, retain_documents=4))) == ids[:1] + ids[-3:]
    assert list(outcomes(solved(documents, retain_days=3))) == ids[:1] + ids[-2:]


def test_a_snapshot_with_an_index_goes_on_as_the_original_does():
    labeler = solved(cluster("A", 0, 700, 3, 0.4), cluster("B", 1, 700, 3, 0.4))
    snapshot, restored = labeler.engine.snapshot(), Labeler()
    with pytest.raises(StaleSnapshotError):
        Engine.restore(snapshot, Settings(neighbours=5))
    restored.engine = Engine.restore(snapshot, Settings(solve_interval=5))
    for one in (labeler, restored):
        one.add([{"id": "A-0-9", "deleted": True}, *cluster("A", 0, 20, noise=0.4, seed=1)])
        one.solve()
    assert restored.collection().graph.index.built
    assert outcomes(restored) == outcomes(labeler)


@pytest.mark.parametrize("share", [0.5, 1.1])
def test_a_snapshot_is_the_same_in_any_room(share):
    engine = solved(cluster("A", 0, 3000, 3, 0.4, width=63)).engine
    room = np.ones(int(share * engine.snapshot_size()), np.uint8)
    plain, placed = engine.snapshot(), engine.snapshot(room)
    assert any(np.shares_memory(room, array) for array in placed.values())
    np.testing.assert_equal(placed, plain)


def test_a_new_label_publishes_its_neighbours_at_once():
    labeler = solved(cluster("A", 0, 200, 20), cluster("B", 1, 200, 20))
    labeler.publish()
    collection = labeler.collection()
    neighbours = collection.graph.edges.of(np.array([collection.ledger.nodes["A-0-50"]]))[1]
    labeler.label("A-0-50", "A")
    [publication] = labeler.engine.publish(len(neighbours) + 1)
    assert set(publication.ids) == {"A-0-50", *(collection.ledger.ids[n] for n in neighbours)}


def test_a_bad_setting_is_named():
    with pytest.raises(ValueError, match="alpha"):
        Labeler(alpha=2)
