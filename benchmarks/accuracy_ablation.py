"""`auto` without each of its ingredients: `python -m benchmarks.accuracy_ablation`.

The label draws are not the scorecard's. Each row is the change from the whole method.
"""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

from benchmarks import accuracy, tasks
from streamssl.engine import solving
from streamssl.propagation import experts, fitting

DRAWS = (11,)


def silenced(which):
    learned = experts._learned

    def without(*arguments):
        return [part * (at != which) for at, part in enumerate(learned(*arguments))]

    return patch.object(experts, "_learned", without)


def even(training, examples):
    return np.full(examples.classes.shape[1], 1 / examples.classes.shape[1])


VARIANTS = {
    "whole method": nullcontext(),
    "no supervised first guess": patch.object(experts, "HEAD_START", 0),
    "no vector model": silenced(0),
    "no word model": silenced(1),
    "one round": patch.object(experts, "ROUNDS", 1),
    "even class sizes": patch.object(fitting, "class_sizes", even),
    "default weights": patch.object(fitting, "_validate", lambda *_: fitting.default_weights(5)),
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
