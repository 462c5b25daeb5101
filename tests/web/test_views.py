"""The views and explanations of the engine, with no server."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from streamssl import Labeler
from streamssl.engine import explain, views
from streamssl.engine.sample import DOCUMENTS, GIVEN_DOCUMENTS, sample_graph
from streamssl.graph.edges import weight_matrix

CLASSES = ["a", "b", "c"]


def blobs(size, labels=6, **settings):
    """Three clouds that touch. Document i is in cloud i % 3, and is dated i hours."""
    points = np.random.default_rng(0).normal(size=(size, 6)) + 3 * np.eye(6)[np.arange(size) % 3]
    labeler = Labeler(**settings)
    labeler.add(
        {"id": i, "vector": point, "timestamp": 1.7e9 + 3600 * i}
        | ({"label": CLASSES[i % 3]} if i < labels else {})
        for i, point in enumerate(points.tolist())
    )
    return labeler


def published(labeler):
    labeler.solve()
    labeler.publish()
    return labeler.collection()


def dense_weights(collection):
    edges = collection.graph.edges
    rows = edges.rows.take(np.arange(len(collection.ledger.ids)))
    return weight_matrix(*rows, edges.trust).toarray().astype(float)


@pytest.mark.parametrize("method", ["consistency", "harmonic"])
def test_the_examples_shares_add_up_to_the_real_scores(method):
    labeler = blobs(150, labels=5, method=method)
    for id in range(20, 30):
        totals = Counter()
        for example in labeler.explain(id):
            totals[labeler.get(example.id).label] += example.share
        assert totals == pytest.approx(labeler.get(id).scores, abs=2e-3)


def test_each_share_is_what_a_dense_inverse_gives():
    collection = published(blobs(150, labels=5))
    weights, field = dense_weights(collection), collection.field
    inverse = np.linalg.inv(np.diag((1 + field.method.leak) * weights.sum(1)) - weights)
    parts = inverse[40, :5] * field.strengths[:5, 0] / field.class_masses()[field.given[:5] - 1]
    found = {example.id: example.share for example in explain.influences(collection, "40")}
    assert found == pytest.approx(dict(zip("01234", parts / parts.sum(), strict=True)), abs=2e-3)


def test_a_bounded_region_gives_lower_bounds():
    collection = published(blobs(150))
    exact = {example.id: example.share for example in explain.influences(collection, "40")}
    bounded = explain.influences(collection, "40", region=80)
    assert bounded
    assert all(0 < example.share < exact[example.id] for example in bounded)


@pytest.mark.parametrize("method", ["auto", "harmonic"])
def test_a_path_follows_edges_from_the_document_to_the_example(method):
    collection = published(blobs(300, method=method, neighbours=5))
    weights, lengths = dense_weights(collection), []
    for id in map(str, range(50, 70)):
        for example in explain.influences(collection, id):
            path = [int(step) for step in (id, *example.path, example.id)]
            assert all(weights[pair] > 0 for pair in pairwise(path))
            lengths.append(len(path))
    assert max(lengths) > 4


def test_neighbours_are_the_heaviest_edges():
    collection = published(blobs(60))
    row = dense_weights(collection)[9]
    found = explain.neighbours(collection, "9")
    assert [share for _, share in found] == pytest.approx(-np.sort(-row)[:12] / row.sum())
    assert all(row[int(id)] / row.sum() == pytest.approx(share) for id, share in found)


@pytest.mark.parametrize("method", ["auto", "harmonic", "mincut"])
def test_a_chain_of_replies_is_explained_and_a_loner_is_not(method):
    labeler = Labeler(neighbours=0, link_weight=1.0, method=method)
    labeler.add([{"id": "root", "text": "x", "label": "a"}, {"id": "loner", "text": "y"}])
    labeler.add({"id": "child", "text": "z", "reply_to": "root"})
    labeler.add({"id": "grandchild", "text": "w", "reply_to": "child"})
    (example,) = labeler.explain("grandchild")
    assert example == ("root", pytest.approx(1, abs=0.01), ["child"])
    assert labeler.explain("loner") == labeler.explain("root") == []
    with pytest.raises(KeyError, match="nobody"):
        labeler.explain("nobody")


def test_the_timeline_counts_every_live_document_despite_a_stray_date():
    labeler = blobs(480)
    labeler.add({"id": "stray", "vector": [1, 0, 0, 0, 0, 0], "timestamp": 1})
    labeler.delete(100)
    collection = published(labeler)
    timeline, summary = views.timeline(collection), views.summary(collection)
    totals = dict(zip(timeline.labels, map(sum, timeline.counts), strict=True))
    assert totals == summary.classes | {None: summary.unlabelled}
    assert 8 <= np.sum(timeline.counts, axis=0).min() <= np.sum(timeline.counts, axis=0).max() <= 13


def test_the_timeline_merges_small_classes():
    labeler = Labeler()
    labeler.add({"id": i, "vector": [1, i], "label": f"class {i}"} for i in range(40))
    timeline = views.timeline(published(labeler))
    assert timeline.labels[-2:] == [views.OTHER_CLASSES, None]
    assert sum(timeline.counts[-2]) == 40 - views.CLASSES_DRAWN


def test_each_bar_of_the_histogram_leads_to_its_documents():
    collection = published(blobs(300))
    counts = views.confidence_histogram(collection)
    assert sum(counts) == 294
    for bar, count in enumerate(counts):
        wanted = views.Filter(source="inferred", least=bar / 20, most=(bar + 1) / 20)
        assert views.browse(collection, wanted)[0] == count


@pytest.mark.parametrize("order", ["newest", "surest", "doubtful"])
def test_pages_list_each_match_once_and_in_order(order):
    collection = published(blobs(200, labels=60))  # given labels tie at a confidence of 1
    pages = [views.Filter(label=" B", order=order, offset=at, limit=7) for at in range(0, 200, 7)]
    listed = [result for page in pages for result in views.browse(collection, page)[1]]
    expected = [result.id for result in collection.results() if result.label == "b"]
    assert sorted(result.id for result in listed) == sorted(expected)
    keys = [int(result.id) if order == "newest" else result.confidence for result in listed]
    assert keys == sorted(keys, reverse=order != "doubtful")


def test_the_sample_is_small_steady_and_joins_like_with_like():
    labeler = blobs(7000)
    sample = sample_graph(published(labeler))
    assert DOCUMENTS <= len(sample.ids) <= DOCUMENTS + GIVEN_DOCUMENTS
    assert sum(sample.given) == 6
    alike = [int(sample.ids[a]) % 3 == int(sample.ids[b]) % 3 for a, b in sample.edges]
    assert len(alike) > DOCUMENTS and np.mean(alike) > 0.85
    labeler.add({"id": f"new{i}", "vector": [i, 1, 2, 3, 4, 5]} for i in range(70))
    assert len(set(sample.ids) - set(sample_graph(published(labeler)).ids)) < 20


@pytest.mark.parametrize("size", [0, 1, 2])
def test_views_of_almost_nothing(size):
    collection = published(blobs(size, labels=0))
    assert len(sample_graph(collection).ids) == size
    assert np.sum(views.timeline(collection).counts) == size
    assert views.browse(collection, views.Filter(source="none"))[0] == size
    assert not any(views.confidence_histogram(collection))


def test_a_labels_effect_leaves_out_documents_that_came_meanwhile():
    labeler = blobs(150, labels=2)
    earlier = {result.id: result.label for result in published(labeler).results()}
    before = views.Before(labeler.collection(), "2")
    labeler.label(2, "c")
    labeler.add({"id": "late", "vector": [0, 0, 3, 0, 0, 0]})
    later = {result.id: result.label for result in published(labeler).results()}
    followers = [id for id in earlier if later[id] == "c" and id != "2"]
    moved = [id for id in earlier if later[id] != earlier[id] and id != "2"]
    assert 30 < len(followers) <= before.changed(labeler.collection()) <= len(moved)
