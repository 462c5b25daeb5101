"""The part of a global solve that is `auto`'s own: new models, and every document's evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamssl.arrays import Array
from streamssl.propagation.confidence import class_chances, fit_curve
from streamssl.propagation.corpus import Basis, Corpus, sampled
from streamssl.propagation.experts import VECTORS, WORDS, Training, neighbours_mean
from streamssl.propagation.fitting import fit
from streamssl.propagation.lessons import Lesson, advised
from streamssl.propagation.model import FIRST_CURVE, Curve, Judge, prior_logits
from streamssl.propagation.problem import Problem
from streamssl.propagation.rare import SMOOTHING, fit_detector


class Content(NamedTuple):
    """The documents' features, as the graph stores them."""

    vectors: Array
    words: tuple[Array, Array, Array]
    frequencies: Array
    originals: Array


class Carried(NamedTuple):
    """What a refit takes over from elsewhere."""

    calibration: Array | None  # None to make a new one
    advice: Sequence[Lesson]
    names: list[str]  # of the classes by column, as lessons call them


class Refit(NamedTuple):
    judge: Judge | None
    evidence: Array
    lent: Array
    calibration: Array | None
    guesses: Array | None  # the class that each document's content alone suggests, or -1
    curve: Curve
    lesson: Lesson | None  # the vector model before any advice


def refit(problem: Problem, scores: Array, content: Content, carried: Carried) -> Refit:
    own = np.zeros_like(scores)
    own[problem.seeded] = prior_logits(problem.seeds.priors)
    lent, judge, guesses, lesson, calibration = own / 2, None, None, None, carried.calibration
    masses = problem.class_masses().astype(np.float32)
    classes = np.flatnonzero(problem.seeds.labels.any(axis=0))
    lone = len(classes) == np.isfinite(masses).sum() == 1
    if len(content.originals) > 1 and (lone or len(classes) > 1):
        basis = Basis.of(content.vectors, content.originals, content.frequencies)
        corpus = Corpus(basis, content.vectors, content.words)
        training = Training(corpus, problem.weights, content.originals)
        if lone:
            examples = problem.seeded[problem.seeds.labels.any(axis=1)]
            detector, line, likeness = fit_detector(training, examples)
            judge = Judge(classes, basis, detector, line, np.zeros(0))
            opinions = judge.opinions(corpus)[0], SMOOTHING * likeness
        else:
            found = fit(training, problem, scores, classes, calibration)
            if content.vectors.shape[1]:
                names = [carried.names[column] for column in classes]
                lesson = Lesson.of(found, basis, names, len(content.originals))
                found = advised(found, corpus, basis, lesson, carried.advice)
            calibration = found.weights.astype(np.float32)
            weights, log_sizes = calibration[:-1] / found.size, calibration[-1] * found.log_sizes
            judge = Judge(classes, basis, found.experts, weights, log_sizes)
            opinions = judge.mix(found.terms)
            guesses = (found.terms[VECTORS] + found.terms[WORDS]).argmax(axis=1)
            guesses[training.counted[:, 0] == 0] = -1
        own[:, classes] += opinions[0]
        lent[:, classes] += opinions[1]
    evidence = own + neighbours_mean(problem.weights, lent)
    sample, present = sampled(np.flatnonzero(scores.any(axis=1))), np.flatnonzero(masses < np.inf)
    curve = FIRST_CURVE
    if len(sample):
        volume = problem.method.leak * (float(problem.weights.sum()) or 1)
        densities = (volume * scores[sample] / masses)[:, present]
        chances = class_chances(judge, densities, evidence[sample][:, present], present)
        curve = fit_curve(chances, densities)
    return Refit(judge, evidence, lent, calibration, guesses, curve, lesson)
