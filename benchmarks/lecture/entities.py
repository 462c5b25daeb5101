"""Person, location or organisation, from a few labelled mentions of WikiGold."""

from benchmarks.lecture.common import (
    MINILM,
    Graph,
    compare,
    draw_labels,
    load,
    message,
    print_table,
)
from streamssl.engine.baseline import Baseline
from streamssl.inputs.parse import Parser

PER_CLASS = (2, 5, 10, 20)
DRAWS = range(10)


def supervised(records, encoder):
    """Logistic regression on the same vectors and terms, as in `streamssl evaluate`."""
    parser = Parser()
    baseline = Baseline([parser.record(message(r), received=0) for r in records], encoder)
    return lambda labelled: baseline.guess({r["id"]: r["truth"] for r in labelled})


def measure(records):
    methods = {}
    for name, encoder in [("default encoder", "wordllama"), ("MiniLM", MINILM)]:
        methods[f"streamssl, {name}"] = Graph(records, encoder=encoder).guess
        methods[f"Supervised, {name}"] = supervised(records, encoder)
    draws = {n: [draw_labels(records, 3 * n, draw, n) for draw in DRAWS] for n in PER_CLASS}
    print_table(f"Labels a class ({len(records):,} mentions)", compare(methods, draws, records))


if __name__ == "__main__":
    # Every third article served to choose the features of a mention, and is left out.
    measure([r for r in load("wikigold") if r["truth"] != "MISC" and r["doc"] % 3])
