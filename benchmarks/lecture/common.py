"""What the experiments share: data, draws of labels on one graph, tables and plots."""

import gzip
import json
import random
from pathlib import Path
from statistics import fmean, pstdev

from benchmarks.tasks import DATA
from streamssl import Labeler
from streamssl.messages import DEFAULT_COLLECTION, Label, Retraction

MINILM = "Xenova/all-MiniLM-L6-v2"
IMAGES = Path(__file__).parents[2] / "docs" / "images"
INPUT_FIELDS = ("text", "vector", "target", "pos", "collection")


def load(name):
    """Return a set's records, shuffled, under ids that say nothing."""
    with gzip.open(DATA / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    random.Random(0).shuffle(records)
    return [record | {"id": str(number)} for number, record in enumerate(records)]


def message(record):
    return {"id": record["id"]} | {name: record[name] for name in INPUT_FIELDS if name in record}


class Graph:
    """A Labeler that holds the records, and is given one draw of labels after another."""

    def __init__(self, records, **settings):
        self._labeler = Labeler(**settings)
        self._labeler.add(map(message, records))
        self._given = []

    def guess(self, labelled):
        """Return every record's label, by id, when only the `labelled` records' are known."""
        self._labeler.apply(
            [Retraction(id=one.id, collection=one.collection) for one in self._given]
        )
        self._given = [
            Label(id=r["id"], collection=r.get("collection", DEFAULT_COLLECTION), label=r["truth"])
            for r in labelled
        ]
        self._labeler.apply(self._given)
        self._labeler.solve()
        return {result.id: result.label for result in self._labeler.results()}


def draw_labels(records, count, draw, per_class=1):
    """Draw `count` records at random, with at least `per_class` of each class."""
    shuffled = random.Random(f"{count}/{draw}").sample(records, len(records))
    first, rest, seen = [], [], {}
    for record in shuffled:
        seen[record["truth"]] = seen.get(record["truth"], 0) + 1
        (first if seen[record["truth"]] <= per_class else rest).append(record)
    return (first + rest)[:count]


def accuracy(guesses, records):
    """In percent. Some word senses have several right answers; no label is a wrong one."""
    return 100 * fmean(guesses.get(r["id"]) in r.get("senses", [r["truth"]]) for r in records)


def compare(methods, draws, scored):
    """Return {method: {budget: accuracies}} for {budget: draws of labelled records}."""

    def measure(guess, labelled):
        given = {record["id"] for record in labelled}
        return accuracy(guess(labelled), [r for r in scored if r["id"] not in given])

    return {
        name: {budget: [measure(guess, one) for one in draws[budget]] for budget in draws}
        for name, guess in methods.items()
    }


def print_table(corner, results):
    """Print the results of `compare` as Markdown: mean ± standard deviation over the draws."""
    print(f"\n| {corner} | {' | '.join(results)} |\n|{'---|' * (len(results) + 1)}")
    for budget in next(iter(results.values())):
        cells = (_cell(scores[budget]) for scores in results.values())
        print(f"| {budget} | {' | '.join(cells)} |", flush=True)


def _cell(scores):
    return f"{fmean(scores):.1f}" + (f" ± {pstdev(scores):.1f}" if len(scores) > 1 else "")


def save(figure, name):
    IMAGES.mkdir(exist_ok=True)
    figure.savefig(IMAGES / f"{name}.png", dpi=100, bbox_inches="tight")
