"""A collection that is given the vector models of others."""

import numpy as np
import pytest

from tests.engine.helpers import cluster, share, solved


def clusters(names, count, seed):
    """Noisy and wide, so that few documents teach a poor model."""
    return {
        name: cluster(name, ord(name.upper()) - 65, count, 1, noise=0.4, width=128, seed=seed)
        for name in names
    }


def lesson(groups):
    return solved(*groups.values()).collection().model.lesson


def advise(labeler, *lessons):
    labeler.collection().advise(list(lessons))
    labeler.solve()


def chances(labeler):
    return [result.scores for result in labeler.results()]


def test_a_larger_collections_lesson_helps_a_small_one_whatever_its_order_of_classes():
    groups = clusters("ABC", 40, seed=1)
    labeler = solved(*groups.values())
    teacher = solved(*(cluster(n, ord(n) - 97, 1000, 20, 0.4, 128) for n in "cab"))

    def accuracy():
        return np.mean([share(labeler, group, name) for name, group in groups.items()])

    alone, before = accuracy(), chances(labeler)
    own = labeler.collection().model.lesson
    advise(labeler, teacher.collection().model.lesson)
    assert accuracy() > alone + 0.05
    # What it passes on is its own, or workers would echo each other for ever.
    np.testing.assert_allclose(labeler.collection().model.lesson.weights, own.weights, rtol=1e-3)
    advise(labeler)
    assert chances(labeler) == [pytest.approx(scores, abs=1e-3) for scores in before]


def test_its_own_lesson_changes_no_prediction():
    labeler = solved(*clusters("ABC", 200, seed=1).values())
    judge = labeler.collection().model.judge
    advise(labeler, labeler.collection().model.lesson)
    advised = labeler.collection().model.judge
    assert advised is not judge
    np.testing.assert_allclose(advised.models.discriminant, judge.models.discriminant, atol=1e-4)
    np.testing.assert_allclose(advised.models.offsets, judge.models.offsets, atol=1e-4)


def test_lessons_on_other_classes_or_vectors_are_ignored():
    labeler = solved(*clusters("ABC", 40, seed=1).values())
    before = chances(labeler)
    narrow = {name: cluster(name, axis, 40, 1) for axis, name in enumerate("ABC")}
    advise(labeler, lesson(clusters("AB", 40, 2)), lesson(clusters("ABD", 40, 2)), lesson(narrow))
    assert chances(labeler) == [pytest.approx(scores, abs=1e-3) for scores in before]
