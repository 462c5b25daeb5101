"""What streaming costs beside a batch solve: `python -m benchmarks.streaming`."""

import numpy as np

from benchmarks import tasks
from streamssl import Labeler, Settings
from streamssl.engine import Engine
from streamssl.inputs.parse import Parser


def labels_first(name):
    """A set's messages with five labels a class at the front, and the other documents' classes."""
    messages, truth = tasks.load(name)
    known, parse = tasks.labelled(truth, "5", 0), Parser().record
    stream = [messages[i] | {"label": truth[i]} for i in sorted(known)]
    stream += [message for i, message in enumerate(messages) if i not in known]
    hidden = {messages[i]["id"]: truth[i] for i in range(len(truth)) if i not in known}
    return [parse(message, received=0) for message in stream], hidden


def sweeps_against_a_cold_solve(method, batch=256):
    """Grow 20ng by a fifth with sweeps alone; then solve that same system from zero."""
    stream, _ = labels_first("20ng")
    engine, split = Engine(Settings(method=method)), len(stream) * 5 // 6
    for start in range(0, split, 1000):
        engine.apply(stream[start : min(start + 1000, split)])
    engine.settle()
    for start in range(split, len(stream), batch):
        engine.apply(stream[start : start + batch])
    while engine.busy:
        engine.sweep()
        engine.publish(len(stream))
    collection = engine.collections["default"]
    swept = [result.label for result in collection.results()]
    evidence, judge = collection.model.evidence.copy(), collection.model.judge
    collection.field.scores[:] = 0
    engine.settle()
    refitted = [result.label for result in collection.results()]
    collection.model.evidence, collection.model.judge = evidence, judge
    cold = [result.label for result in collection.results()]
    same, same_refitted = (
        100 * np.mean(np.equal(swept, np.array(one, object))) for one in (cold, refitted)
    )
    print(
        f"{method}: {same:.1f}% as in a cold solve, {same_refitted:.1f}% with models refitted too"
    )


def first_against_last(batch):
    stream, truth = labels_first("stackoverflow")
    labeler, first, last, writes = Labeler(), {}, {}, 0
    for start in range(0, len(stream) + batch, batch):
        labeler.apply(stream[start : start + batch]) if start < len(stream) else labeler.solve()
        for publication in labeler.publish():
            for update in publication.updates():
                first.setdefault(update.result.id, update.result.label)
                last[update.result.id] = update.result.label
                writes += 1
    right = [100 * np.mean([one[id] == truth[id] for id in truth]) for one in (first, last)]
    print(
        f"batches of {batch}: first label {right[0]:.1f}%, last {right[1]:.1f}%,"
        f" {writes / len(stream):.2f} writes a document"
    )


if __name__ == "__main__":
    for method in ("consistency", "auto"):
        sweeps_against_a_cold_solve(method)
    for batch in (1000, 20):
        first_against_last(batch)
