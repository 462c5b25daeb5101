import pytest

from benchmarks.lecture.toys import BRIDGES, EASY, HARD, label_texts, moons_accuracy
from examples.opinion_detection import EXAMPLES, REVIEW, opinions, train_detector

METHODS = ["auto", "consistency", "harmonic", "mincut"]
SETTINGS = [{}, *({"method": method, "encoder": "words"} for method in METHODS)]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("texts", [EASY, HARD + BRIDGES], ids=["easy", "hard"])
def test_text_examples(texts, settings):
    labels = label_texts(texts, **settings)
    assert (labels[texts[0]], labels[texts[1]]) == ("astronomy", "travel")


@pytest.mark.parametrize("method", METHODS)
def test_only_the_unlabelled_documents_bridge_the_gap(method):
    assert label_texts(HARD, method=method, encoder="words") == dict.fromkeys(HARD)


@pytest.mark.parametrize("method", ["consistency", "harmonic", "mincut"])
@pytest.mark.parametrize("seed", range(3))
def test_two_moons(method, seed):
    assert moons_accuracy(seed, method=method, sigma="tuned") == 100


def test_a_doubtful_sentence_follows_its_neighbours():
    detector = train_detector(list(EXAMPLES), list(EXAMPLES.values()))
    assert opinions([REVIEW], detector, 0.0) == [[REVIEW[2], REVIEW[4]]]
    assert opinions([REVIEW], detector, 0.5) == [REVIEW[2:]]
