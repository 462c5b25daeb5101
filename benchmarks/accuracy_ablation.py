"""`auto` without each of its ingredients: `python -m benchmarks.accuracy_ablation`.

The label draws are not the scorecard's. Each row is the change from the whole method.
"""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

from benchmarks import accuracy, tasks
from streamssl.engine import solving
from streamssl.propagation import experts, fitting

DRAWS = (21, 22, 23)


def silenced(name):
    learn = getattr(experts.Training, name)

    def without(*arguments):
        model, scores = learn(*arguments)
        return model, 0 * scores

    return patch.object(experts.Training, name, without)


def no_opinion(corpus, on_vectors, on_words, intercepts):
    return np.zeros((len(corpus.word_shares), len(intercepts)), np.float32)


def even(training, examples):
    return np.full(examples.classes.shape[1], 1 / examples.classes.shape[1])


VARIANTS = {
    "whole method": nullcontext(),
    "no supervised model": patch.object(experts, "_supervised", no_opinion),
    "no intercept in it": patch.object(experts, "INTERCEPT", 0),
    "no vector model": silenced("_learn_vectors"),
    "no word model": silenced("_learn_words"),
    "one round": patch.object(experts, "ROUNDS", 1),
    "even class sizes": patch.object(fitting, "class_sizes", even),
    "no hidden labels": patch.object(fitting, "_validate", lambda *_: None),
    "links always trusted": patch.object(solving, "TRUST_STEP", np.inf),
}


def scores(name):
    truth = list(accuracy.streamed(name, "topic")[1])
    draws = [tasks.labelled(truth, budget, draw) for budget in tasks.BUDGETS for draw in DRAWS]
    guesses = [accuracy.outcome(accuracy.trial(name, known))[0] for known in draws]
    return np.mean([tasks.score(truth, *pair) for pair in zip(guesses, draws, strict=True)], axis=0)


if __name__ == "__main__":
    whole = 0
    for variant, change in VARIANTS.items():
        with change:
            table = np.array([scores(name) for name in tasks.SETS]) - whole
        worst = table[:, 0].argmin()
        print(
            f"{variant:26} accuracy {table[:, 0].mean():+.1f}, macro-F1 {table[:, 1].mean():+.1f};"
            f" lowest: {tasks.SETS[worst]} {table[worst, 0]:+.1f}",
            flush=True,
        )
        whole = table if variant == "whole method" else whole
