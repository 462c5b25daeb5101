"""Each method against an independent answer on the same graph."""

import itertools

import numpy as np
import pytest
from sklearn.semi_supervised import LabelPropagation, LabelSpreading

from streamssl import Labeler
from streamssl.graph.edges import weight_matrix

CLASSES = "abc"
GRAPHS = [
    {"metric": "cosine"},
    {"metric": "js"},
    {"metric": "euclidean", "sigma": 0.3},
]


def solved(seed, **settings):
    """Return W, the known classes (-1 for none) and the published scores of 80 random points."""
    rng = np.random.default_rng(seed)
    known = np.array([0, 0, 0, 1, 1, 2] + [-1] * 74)
    labeler = Labeler(neighbours=8, **settings)
    labeler.add(
        {"id": id, "vector": rng.random(4), "label": CLASSES[column] if column >= 0 else None}
        for id, column in enumerate(known)
    )
    labeler.solve()
    edges = labeler.collection().graph.edges
    weights = weight_matrix(*edges.rows.take(np.arange(len(known))), edges.trust)
    scores = [[result.scores.get(name, 0) for name in CLASSES] for result in labeler.results()]
    return weights.toarray().astype(float), known, np.array(scores)


def reference(kind, weights, known, **parameters):
    model = kind(kernel=lambda *_: weights.copy(), max_iter=100_000, tol=1e-9, **parameters)
    return model.fit(np.zeros((len(known), 1)), known).label_distributions_


@pytest.mark.parametrize("graph", GRAPHS, ids=str)
def test_harmonic_equals_label_propagation(graph):
    weights, known, scores = solved(0, method="harmonic", **graph)
    np.testing.assert_allclose(scores, reference(LabelPropagation, weights, known), atol=2e-3)


@pytest.mark.parametrize("graph", GRAPHS, ids=str)
@pytest.mark.parametrize("alpha", [0.5, 0.99])
def test_consistency_equals_label_spreading_with_even_class_masses(graph, alpha):
    weights, known, scores = solved(1, method="consistency", alpha=alpha, **graph)
    # Σ √d·F over all nodes equals Σ √d over a class's labelled ones: that is its mass.
    masses = np.bincount(known[known >= 0], np.sqrt(weights.sum(axis=1))[known >= 0])
    expected = reference(LabelSpreading, weights, known, alpha=alpha) / masses
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(scores[known < 0], expected[known < 0], atol=5e-3)


@pytest.mark.parametrize("seed", range(20))
def test_mincut_equals_brute_force(seed):
    rng, size = np.random.default_rng(seed), 9
    chances, weight = rng.random(size), rng.uniform(0.05, 0.5)
    links = [pair for pair in itertools.combinations(range(size), 2) if rng.random() < 0.3]
    given = {0: "yes", 1: "no"} if seed % 2 else {}
    labeler = Labeler(method="mincut", neighbours=0, link_weight=weight)
    labeler.add(
        {
            "id": node,
            "prior": {"yes": chance, "no": 1 - chance},
            "links": [b for a, b in links if a == node],
            "label": given.get(node),
        }
        for node, chance in enumerate(chances)
    )
    labeler.solve()

    def cost(labels):
        forgone = np.where(np.array(labels) == "yes", 1 - chances, chances).sum()
        return forgone + weight * sum(labels[a] != labels[b] for a, b in links)

    choices = [[given[node]] if node in given else ["yes", "no"] for node in range(size)]
    best = min(itertools.product(*choices), key=cost)
    assert tuple(result.label for result in labeler.results()) == best
