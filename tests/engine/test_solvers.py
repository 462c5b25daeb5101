"""The engine as a state machine: after any history, both solvers match the closed form."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from streamssl import Settings
from streamssl.engine import Engine, Solve, views
from streamssl.graph.edges import COPY, NEAR
from streamssl.messages import Deletion, Document, Label, Retraction
from tests.engine.helpers import drain

IDS = st.sampled_from([f"d{i}" for i in range(14)])
CLASSES = st.sampled_from(["a", "B", "b", "c"])
POINTS = [point.tobytes() for point in np.random.default_rng(0).random((20, 3), np.float32)]
DOCUMENTS = st.builds(
    Document,
    id=IDS,
    vector=st.sampled_from([*POINTS, b""]),
    label=st.none() | CLASSES,
    links=st.lists(IDS, max_size=2).map(tuple),
    reply_to=st.none() | IDS,
    prior=st.sampled_from([None, None, None, {"a": 0.8, "c": 0.2}]),
)
OTHERS = (
    st.builds(Deletion, id=IDS)
    | st.builds(Label, id=IDS, label=st.none() | CLASSES)
    | st.builds(Retraction, id=IDS)
)
HISTORIES = st.lists(
    st.lists(st.one_of(DOCUMENTS, DOCUMENTS, OTHERS), min_size=1, max_size=10),
    min_size=2,
    max_size=6,
)
SETTINGS = st.sampled_from(["consistency", "harmonic", "auto"]).map(
    lambda method: Settings(method=method, neighbours=3, alpha=0.9, link_weight=1.0)
)
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
ANCHOR = Document(id="anchor", vector=POINTS[0], label="a")


def started(options):
    engine = Engine(options)
    engine.apply([ANCHOR])
    return engine, engine.collections["default"]


def weights_of(collection):
    nodes = collection.ledger.live_nodes
    return collection.graph.edges.matrix(nodes).toarray()[:, nodes].astype(float)


def closed_form(collection):
    """X from the papers' formulas, and which nodes a seed reaches."""
    weights, options = weights_of(collection), collection.settings
    labels, priors = collection.field.seeds(collection.ledger.live_nodes)
    labelled = labels.any(axis=1)
    priors = priors * ~labelled[:, None]
    reached = (
        np.linalg.matrix_power(np.eye(len(weights)) + (weights > 0), 16) @ (labels + priors).sum(1)
        > 0
    )
    degrees = np.where(weights.any(axis=1), weights.sum(axis=1), 1)[:, None]
    laplacian = np.diag(weights.sum(axis=1)) - weights
    if options.method == "harmonic":
        free, scores = reached & ~labelled, labels.astype(float)
        system = (laplacian + np.diag(priors.sum(axis=1)))[np.ix_(free, free)]
        scores[free] = np.linalg.solve(system, (weights @ labels + priors)[free])
        return scores, reached
    leak = (1 - options.alpha) / options.alpha
    if options.method == "auto":
        return np.linalg.solve(
            laplacian + leak * np.diagflat(degrees), labels + leak * degrees * priors
        ), reached
    spread = weights / np.sqrt(degrees * degrees.T) + np.diag(~weights.any(axis=1))
    zhou = (1 - options.alpha) * np.linalg.solve(
        np.eye(len(weights)) - options.alpha * spread, labels + priors
    )
    return zhou / np.sqrt(degrees), reached


def assert_solved(collection, tolerance, everywhere):
    expected, reached = closed_form(collection)
    rows = slice(None) if everywhere else reached
    found = collection.field.scores[collection.ledger.live_nodes]
    error = np.abs(found - expected)[rows].sum(axis=1)
    assert (error <= tolerance * expected[rows].sum(axis=1) + 1e-5 * expected.max(initial=0)).all()


@seeded
@given(SETTINGS, HISTORIES)
def test_local_sweeps_reach_the_closed_form(options, history):
    engine, collection = started(options)
    collection.field.work.tolerance = 2e-6
    for batch in history:
        engine.apply(batch)
        drain(engine)
        assert_solved(collection, 0.01, everywhere=False)


@seeded
@given(SETTINGS, HISTORIES)
def test_the_global_solve_reaches_the_closed_form(options, history):
    engine, collection = started(options)
    for batch in history:
        engine.apply(batch)
        engine.settle()
        assert_solved(collection, 0.02 if options.method == "auto" else 1e-4, everywhere=True)


@seeded
@given(SETTINGS, HISTORIES)
def test_work_that_arrives_during_a_solve_survives_it(options, history):
    engine, collection = started(options)
    collection.field.work.tolerance = 2e-6
    for batch in history:
        solve = Solve(collection, at_rest=False, rushed=True)
        engine.apply(batch)
        solve.run()
        engine.finish_solve(solve)
        drain(engine)
        assert_solved(collection, 0.02, everywhere=False)


@seeded
@given(SETTINGS, HISTORIES)
def test_stored_facts_rebuild_the_same_graph_and_a_replay_changes_nothing(options, history):
    engine, collection = started(options)
    stored = {}
    for batch in history:
        for _, fact in engine.apply(batch).facts:
            stored[isinstance(fact, Label | Retraction), fact.id] = fact
    assert engine.apply(list(stored.values())).facts == []
    again, rebuilt = started(options)
    again.apply(list(stored.values()))
    assert sorted(rebuilt.ids()) == sorted(collection.ids())
    folded = [
        {id: name.lower() for id, name in one.given_labels().items()}
        for one in (collection, rebuilt)
    ]
    assert folded[0] == folded[1]
    assert edges_of(rebuilt) == edges_of(collection)
    assert views.summary(rebuilt).waiting_links == views.summary(collection).waiting_links


def edges_of(collection):
    """Links by ids; neighbours by features, since any of a set of copies may be its original."""
    ids, prints = collection.ledger.ids, collection.graph.prints
    found = zip(*collection.graph.edges.of(collection.ledger.live_nodes), strict=True)
    return {
        (prints[a], prints[b], round(float(weight), 4)) if kind == NEAR else (ids[a], ids[b], kind)
        for a, b, kind, weight in found
        if kind != COPY
    }


@seeded
@given(SETTINGS, HISTORIES)
def test_a_restart_changes_nothing_and_publications_track_the_results(options, history):
    (engine, _), (restarted, _) = started(options), started(options)
    shown = {}
    for batch in history:
        engine.apply(batch)
        restarted.apply(batch)
        restarted = Engine.restore(restarted.snapshot(), options)
        engine.settle()
        restarted.settle()
        drain(engine)
        for publication in drain(restarted):
            for id in publication.deleted:
                shown.pop(id, None)
            for update in publication.updates():
                assert update.previous_label == shown.get(update.result.id, (None,))[0]
                shown[update.result.id] = update.result.label, update.result.source
        results = list(engine.collections["default"].results())
        assert shown == {result.id: (result.label, result.source) for result in results}
