"""A global solve: copy, solve on any thread, merge."""

import time
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from streamssl.arrays import Array
from streamssl.engine.collection import Collection
from streamssl.graph.edges import NEAR, weight_matrix
from streamssl.graph.nearest import Lists
from streamssl.propagation.bandwidth import tune_sigma
from streamssl.propagation.corpus import Basis, Corpus
from streamssl.propagation.experts import VECTORS, WORDS, Training
from streamssl.propagation.fitting import fit
from streamssl.propagation.model import Judge, prior_logits
from streamssl.propagation.problem import Problem
from streamssl.propagation.rare import SMOOTHING, fit_detector
from streamssl.propagation.trust import learn_trust

# Calibration runs the method three times more. A collection up to this size has it redone
# whenever it is at rest; any collection, when documents times labels has changed fourfold.
ALWAYS_CALIBRATED = 30_000
TRUST_STEP = 0.3  # a larger change of trust is worth solving again for


class Solve:
    def __init__(self, collection: Collection, at_rest: bool) -> None:
        self.collection = collection
        field, graph, model = collection.field, collection.graph, collection.model
        self._covered = collection.schedule.begin()
        self._epoch = collection.schedule.epoch
        self._documents, self._size = len(collection), len(collection.ledger.ids)
        nodes = np.arange(self._size, dtype=np.int32)
        self._edges = graph.edges.rows.frozen(self._size)
        self._trust, self._sigma = graph.edges.trust.copy(), graph.sigma
        self._seeded = nodes[field.is_seed(nodes)]
        self._seeds = field.seeds(self._seeded)
        self._classes = np.flatnonzero(field.supports)
        self._scores = field.scores[: self._size].copy()
        self._lists = None
        if collection.settings.sigma == "tuned":
            self._lists = Lists(*(part[: self._size].copy() for part in graph.lists))
        self._originals = np.flatnonzero(graph.searchable)
        self._vectors = graph.space.vectors[: self._size]  # shared: an edit is judged again anyway
        self._words = graph.space.vocabulary.rows.frozen(self._size)
        self._frequencies = graph.space.vocabulary.buckets[:, 0].copy()
        self._judge: Judge | None = None
        self._calibration, self._calibrated_on = model.calibration, model.calibrated_on
        extent = self._documents * int(self._seeds.labels.sum())
        outdated = not extent / 4 < model.calibrated_on < extent * 4
        self._extent = extent if outdated or (at_rest and self._size <= ALWAYS_CALIBRATED) else 0
        field.touched[:] = False

    def run(self) -> None:
        started = time.perf_counter()
        with _pools().limit(limits=1, user_api="blas"):  # idle BLAS threads spin on our cores
            self._solve()
        self.seconds = time.perf_counter() - started

    def merge(self) -> None:
        """Take the answer, except where newer work has replaced the question."""
        collection, size = self.collection, self._size
        field, graph, schedule = collection.field, collection.graph, collection.schedule
        if schedule.epoch != self._epoch:
            return
        # 1. Scores, for the documents and the classes that the copy knew.
        moved = np.flatnonzero(schedule.moved)
        newer = field.scores[moved]
        field.scores[:size, self._classes] = self._scores[:, self._classes]
        field.scores[moved] = newer
        # 2. Whatever changed meanwhile is owed an update again.
        field.work.reset(self._held)
        field.work.push(np.flatnonzero(field.touched | schedule.moved))
        relabelled = np.flatnonzero(field.touched & (field.given > 0))
        schedule.finish(self._covered, self._documents, self.seconds)
        # 3. What was refitted. A new σ changes every weight, so it takes one more solve.
        if (graph.edges.trust != self._trust).any():
            graph.edges.trust = self._trust
            field.reseat(self._seeded, graph.edges)
        if self._sigma != graph.sigma:
            graph.set_sigma(self._sigma)
            field.follow(graph.edges)
            schedule.changes += self._documents
        if field.method.name == "auto":
            model, width = collection.model, self._scores.shape[1]
            model.adopt(self._judge)
            model.evidence[:size, :width], model.lent[:size, :width] = self._evidence, self._lent
            model.calibration, model.calibrated_on = self._calibration, self._calibrated_on
            collection.weigh_evidence(moved)
        collection.sweep(relabelled.tolist())
        collection.published.backlog = len(collection.ledger.ids)

    def _solve(self) -> None:
        collection, edges = self.collection, self._edges()
        weights = weight_matrix(*edges, self._trust)
        problem = Problem(collection.field.method, weights, self._seeded, self._seeds)
        if self._lists:
            others = weight_matrix(*edges, self._trust * (np.arange(4) != NEAR))
            self._sigma = tune_sigma(problem, self._lists, collection.graph.profile, others)
        self._propagate(problem)
        if problem.method.name != "auto":
            return
        guesses = self._fit(problem)
        if (
            guesses is not None
            and collection.settings.link_weight == "auto"
            and collection.links.outgoing
        ):
            trust = learn_trust(*edges, guesses)
            if np.abs(trust - self._trust).max() > TRUST_STEP:
                self._trust, problem = trust, replace(problem, weights=weight_matrix(*edges, trust))
                self._propagate(problem)
                self._fit(problem)

    def _propagate(self, problem: Problem) -> None:
        self._scores, diagonal = problem.solve(self._scores)
        self._held = diagonal * self._scores.sum(axis=1)

    def _fit(self, problem: Problem) -> Array | None:
        """Set every document's evidence. Return the class that its content alone suggests."""
        own = np.zeros_like(self._scores)
        own[self._seeded] = prior_logits(self._seeds.priors)
        self._lent, guesses = own / 2, None
        classes = np.flatnonzero(self._seeds.labels.any(axis=0))
        if len(self._originals) > 1 and (
            len(classes) > 1 or len(classes) == len(self._classes) == 1
        ):
            basis = Basis.of(self._vectors, self._originals, self._frequencies)
            corpus = Corpus(basis, self._vectors, self._words())
            training = Training(corpus, problem.weights, self._originals)
            if len(classes) == 1:
                examples = self._seeded[self._seeds.labels.any(axis=1)]
                detector, logits = fit_detector(training, examples)
                self._judge = Judge(classes, basis, detector, np.zeros(0), np.zeros(0))
                mine, lent = (1 - SMOOTHING) * detector.logits(corpus), SMOOTHING * logits
            else:
                stale = self._extent or not len(self._calibration)
                found = fit(
                    training, problem, self._scores, classes, None if stale else self._calibration
                )
                self._calibration, self._calibrated_on = (
                    found.weights,
                    self._extent or self._calibrated_on,
                )
                weights, log_sizes = (
                    found.weights[:-1] / found.size,
                    found.weights[-1] * found.log_sizes,
                )
                self._judge = Judge(
                    classes,
                    basis,
                    found.experts,
                    weights.astype(np.float32),
                    log_sizes.astype(np.float32),
                )
                mine, lent = self._judge.mix(found.terms)
                guesses = (found.terms[VECTORS] + found.terms[WORDS]).argmax(axis=1)
                guesses[training.counted[:, 0] == 0] = -1
            own[:, classes] += mine
            self._lent[:, classes] += lent
        degrees = np.maximum(problem.weights.sum(axis=1), 1e-30)[:, None]
        self._evidence = own + problem.weights @ self._lent / degrees
        return guesses


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()
