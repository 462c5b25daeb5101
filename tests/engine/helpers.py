"""Made-up collections whose right labels are known."""

import random

import numpy as np

from streamssl import Labeler

TOPICS = {
    "football": "goal striker penalty referee keeper league midfield offside tackle stadium",
    "tennis": "racket serve volley baseline backhand deuce tiebreak wimbledon forehand umpire",
    "recipes": "flour butter oven garlic simmer onion bake sugar dough saucepan",
    "astronomy": "telescope nebula galaxy orbit comet eclipse planet asteroid supernova quasar",
}


def posts(topic, count, labelled=0, seed=0, spell=str):
    draw, words = random.Random(f"{topic}/{seed}"), TOPICS[topic].split()
    return [
        {"id": f"{topic}-{seed}-{i}", "text": spell(" ".join(draw.sample(words, 5)))}
        | ({"label": topic} if i < labelled else {})
        for i in range(count)
    ]


def cluster(name, axis, count, labelled=0, noise=0.15, width=16, seed=0):
    vectors = np.random.default_rng([axis, seed]).normal(0, noise, (count, width))
    vectors[:, axis] += 1
    return [
        {"id": f"{name}-{seed}-{i}", "vector": vector} | ({"label": name} if i < labelled else {})
        for i, vector in enumerate(vectors.tolist())
    ]


def solved(*groups, **settings):
    labeler = Labeler(**settings)
    for group in groups:
        labeler.add(group)
    labeler.solve()
    return labeler


def share(labeler, documents, label):
    """The share of these documents that have the label."""
    return np.mean([labeler.get(document["id"]).label == label for document in documents])


def outcomes(labeler):
    return {result.id: (result.label, result.source) for result in labeler.results()}


def drain(engine):
    """Finish the local work, with no global solve. Return what was published."""
    published = []
    while engine.busy:
        engine.sweep()
        published += engine.publish(1000)
    return published
