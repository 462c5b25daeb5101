"""Word senses, after Niu, Ji and Tan (2005). Each word is a collection."""

import random
from collections import defaultdict
from functools import partial

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks.lecture.common import (
    MINILM,
    Graph,
    compare,
    draw_labels,
    load,
    message,
    print_table,
)
from streamssl.features.mentions import Mention
from streamssl.inputs.parse import Parser

PERCENTAGES = (1, 10, 25, 50, 75, 100)
DRAWS = range(10)
PROPAGATION = {"method": "harmonic", "encoder": "words", "neighbours": 10}


def support_vectors(records):
    """Return the guess of one linear SVM for each collection, on the terms that streamssl uses."""
    parse = partial(Parser().record, received=0)
    terms = TfidfVectorizer(analyzer=lambda r: Mention(parse(message(r))).terms(), binary=True)
    members = _by_collection(records)
    features = {name: terms.fit_transform(group) for name, group in members.items()}

    def guess(labelled):
        guesses = {}
        for name, taught in _by_collection(labelled).items():
            rows = {record["id"]: row for row, record in enumerate(members[name])}
            senses = [record["truth"] for record in taught]
            if len(set(senses)) == 1:
                guesses |= dict.fromkeys(rows, senses[0])
                continue
            model = LinearSVC(C=10).fit(features[name][[rows[r["id"]] for r in taught]], senses)
            guesses |= zip(rows, model.predict(features[name]), strict=True)
        return guesses

    return guess


def _by_collection(records):
    groups = defaultdict(list)
    for record in records:
        groups[record["collection"]].append(record)
    return groups


def methods(records):
    return {
        "SVM": support_vectors(records),
        "Cosine": Graph(records, metric="cosine", **PROPAGATION).guess,
        "JS": Graph(records, metric="js", **PROPAGATION).guess,
        "Default encoder": Graph(records, method="harmonic").guess,
        "MiniLM": Graph(records, method="harmonic", encoder=MINILM).guess,
        "Defaults": Graph(records).guess,
    }


def load_words(name):
    return [record | {"collection": record["word"].replace(".", "-")} for record in load(name)]


def senseval3():
    """Labels are drawn from all the training examples at once, so at 1% some words get none."""
    records = load_words("senseval3")
    train, test = ([r for r in records if r["split"] == split] for split in ("train", "test"))
    draws = {
        f"{percent}%": [
            random.Random(draw).sample(train, len(train) * percent // 100)
            for draw in (DRAWS if percent < 100 else [0])
        ]
        for percent in PERCENTAGES
    }
    print_table("senseval3", compare(methods(records), draws, test))


def one_word(name):
    records = [record | {"collection": "word"} for record in load(name)]
    draws = {
        f"{percent}%": [draw_labels(records, len(records) * percent // 100, d) for d in DRAWS]
        for percent in (1, 5, 10)
    }
    print_table(name, compare(methods(records), draws, records))


if __name__ == "__main__":
    senseval3()
    one_word("senseval2-interest")
    one_word("senseval2-line")
