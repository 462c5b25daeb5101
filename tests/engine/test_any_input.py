"""No accepted message may break a solve: the daemon would meet it again at every start."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamssl import Settings
from streamssl.engine import Engine, review
from streamssl.messages import Deletion, Document
from tests.engine.helpers import drain

IDS = st.integers(0, 11).map(str)
SEEDS = {
    "id": IDS,
    "label": st.sampled_from([None, None, None, "a", "b", "c"]),
    "prior": st.sampled_from([None, None, None, {"a": 1.0}, {"b": 1e-30, "d": 1.0}]),
    "reply_to": st.none() | IDS,
}
TEXTS = st.lists(st.sampled_from(["", "!", "goal", "oven", "星", "🙂", "the " * 2000]), max_size=3)
NUMBERS = st.sampled_from([0, 1, -1, 2, 1e-40, 1e-20, 1e8, 1e11, 3e38])
VECTORS = st.tuples(NUMBERS, NUMBERS).map(lambda pair: np.array(pair, np.float32).tobytes())
DOCUMENTS = {
    "text": st.builds(Document, text=TEXTS.map(" ".join), **SEEDS),
    "vector": st.builds(Document, vector=VECTORS, **SEEDS),
}
SETTINGS = st.builds(
    Settings,
    method=st.sampled_from(["auto", "auto", "auto", "consistency", "harmonic", "mincut"]),
    encoder=st.sampled_from(["wordllama", "words"]),
    metric=st.sampled_from(["cosine", "euclidean", "js"]),
    neighbours=st.sampled_from([0, 2, 16]),
    sigma=st.sampled_from(["local", "local", "tuned", 0.01]),
)


@pytest.mark.parametrize("content", DOCUMENTS)
@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(options=SETTINGS, data=st.data())
def test_results_stay_finite(content, options, data):
    engine = Engine(options)
    messages = st.one_of(*[DOCUMENTS[content]] * 2, st.builds(Deletion, id=IDS))
    for batch in data.draw(
        st.lists(st.lists(messages, min_size=4, max_size=14), min_size=1, max_size=3)
    ):
        engine.apply(batch)
        engine.settle()
        drain(engine)
        for collection in engine.collections.values():
            review.suspects(collection, 2)
            for result in [*collection.results(), *review.suggest(collection, 2)]:
                assert all(0 <= x <= 1 for x in (result.confidence, *result.scores.values()))
            assert np.isfinite(collection.field.scores).all()
            assert np.isfinite(collection.model.evidence).all()
