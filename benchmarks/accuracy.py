"""What the scorecard does not show: `python -m benchmarks.accuracy [CHECK ...]`.

Each set is streamed once without labels; each trial then labels a copy of that graph.
"""

import argparse
import random
from collections import Counter
from functools import cache

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks import tasks
from streamssl import Labeler, Settings
from streamssl.engine import Engine
from streamssl.features.encoding import load_encoder


@cache
def streamed(name, field):
    messages, truth = tasks.load(name, field)
    labeler = Labeler()
    labeler.add(messages)
    return labeler.engine.snapshot(), np.array(truth)


def trial(name, known, field="topic"):
    snapshot, truth = streamed(name, field)
    labeler = Labeler()
    labeler.engine = Engine.restore({k: v.copy() for k, v in snapshot.items()}, Settings())
    labeler.add({"id": f"d{i}", "label": str(truth[i])} for i in known)
    return labeler


def outcome(labeler):
    """The label and confidence of each document, and which ones had no given label."""
    labeler.solve()
    results = list(labeler.results())
    hidden = np.array([result.source != "given" for result in results])
    labels = np.array([result.label for result in results], object)
    return labels, np.array([result.confidence for result in results]), hidden


def accuracy(labeler, truth):
    labels, _, hidden = outcome(labeler)
    return 100 * (labels == truth)[hidden].mean()


def random_accuracy(name, budget, draws=tasks.DRAWS):
    truth = streamed(name, "topic")[1]
    trials = (trial(name, tasks.labelled(list(truth), budget, draw)) for draw in draws)
    return np.mean([accuracy(labeler, truth) for labeler in trials])


def agnews():
    print(f"agnews-test, 8 labels a class: {random_accuracy('agnews-test', '8', range(10)):.1f}%")


def calibration():
    """Expected calibration error over ten bins of equal width."""
    table = []
    for name in tasks.SETS:
        truth, errors = streamed(name, "topic")[1], np.zeros((3, len(tasks.DRAWS)))
        for row, budget in enumerate(tasks.BUDGETS):
            for draw in tasks.DRAWS:
                labeler = trial(name, tasks.labelled(list(truth), budget, draw))
                labels, confidences, hidden = outcome(labeler)
                bins = np.minimum(confidences * 10, 9).astype(int)[hidden]
                gaps = np.bincount(bins, (confidences - (labels == truth))[hidden])
                errors[row, draw] = np.abs(gaps).sum() / hidden.sum()
        table.append(errors.mean(axis=1))
        print(f"{name:14} ECE by budget {table[-1].round(3)}", flush=True)
    print(f"{'mean':14} ECE by budget {np.mean(table, axis=0).round(3)}")


def strangers():
    """How well low confidence finds the documents of classes that have no label."""
    for name in ("stackoverflow", "20ng", "clinc150"):
        truth, areas = streamed(name, "topic")[1], []
        for draw in tasks.DRAWS:
            classes = sorted(set(truth))
            left_out = random.Random(draw).sample(classes, len(classes) // 4)
            strange = np.isin(truth, ["oos"] if name == "clinc150" else left_out)
            known = [i for i in tasks.labelled(list(truth), "5", draw) if not strange[i]]
            _, confidences, hidden = outcome(trial(name, known))
            areas.append(roc_auc_score(strange[hidden], -confidences[hidden]))
        print(f"{name:14} AUROC {np.mean(areas):.3f}", flush=True)


def rare(seed=0):
    """Twenty examples of one subreddit, and no other label."""
    messages, _ = tasks.load("reddit", "truth")
    vectors = load_encoder("wordllama").encode([message["text"][:4000] for message in messages])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    truth, rows, draw = streamed("reddit", "truth")[1], [], random.Random(seed)
    for name in draw.sample(sorted(Counter(truth)), 10):
        known = draw.sample(list(np.flatnonzero(truth == name)), 20)
        labeler = trial("reddit", known, "truth")
        labels, confidences, hidden = outcome(labeler)
        real, said = (truth == name)[hidden], (labels == name)[hidden]
        plain = (vectors @ vectors[known].mean(axis=0))[hidden]
        ours = [average_precision_score(real, one) for one in (confidences[hidden], plain)]
        rows.append([*ours, real[said].mean() if said.any() else 0, said[real].mean()])
        print(f"{name:22}", np.round(rows[-1], 2), flush=True)
    ours, plain, precision, recall = np.mean(rows, axis=0)
    print(
        f"average precision {ours:.3f}, {ours / plain:.2f} times the mean vector's {plain:.3f}; "
        f"precision {precision:.2f}, recall {recall:.2f}"
    )


def suggestions():
    """From no labels, five rounds of suggestions, against twice as many random labels."""
    for name in tasks.SETS:
        truth, labeler = streamed(name, "topic")[1], trial(name, [])
        for _ in range(5):
            chosen = [result.id for result in labeler.suggest(len(set(truth)))]
            labeler.add({"id": id, "label": str(truth[int(id[1:])])} for id in chosen)
        print(
            f"{name:14} 5 a class, suggested: {accuracy(labeler, truth):.1f}%;"
            f" 10 a class, random: {random_accuracy(name, '10'):.1f}%",
            flush=True,
        )


CHECKS = {check.__name__: check for check in (agnews, calibration, strangers, rare, suggestions)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", help=", ".join(CHECKS))
    for check in parser.parse_args().checks or CHECKS:
        CHECKS[check]()
