"""A global solve: copy, solve on any thread, merge."""

import time
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from streamssl.arrays import Array
from streamssl.engine.collection import Collection
from streamssl.graph.edges import NEAR, weight_matrix
from streamssl.graph.nearest import Lists
from streamssl.propagation.bandwidth import tune_sigma
from streamssl.propagation.problem import Problem
from streamssl.propagation.refit import Carried, Content, refit
from streamssl.propagation.trust import learn_trust
from streamssl.threads import one_blas_thread

# Calibration runs the method three times more. It is redone once documents times labels has
# changed by one of these factors, or as many labels have been replaced as that would take. A small
# collection at rest redoes it after any change.
DRIFT, DRIFT_IN_A_RUSH = 2, 32
ALWAYS_CALIBRATED = 30_000
TRUST_STEP = 0.3  # a larger change of trust is worth solving again for


class Solve:
    def __init__(self, collection: Collection, at_rest: bool, rushed: bool) -> None:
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
        self._extent = self._documents * int(self._seeds.labels.sum())
        names = [name.casefold() for name in collection.ledger.classes.names]
        self._carried = Carried(self._kept_calibration(at_rest, rushed), model.advice, names)
        field.touched[:] = False
        self._until_merged = ExitStack()
        self._until_merged.enter_context(one_blas_thread())

    def run(self) -> None:
        started = time.perf_counter()
        self._solve()
        self.seconds = time.perf_counter() - started

    def merge(self) -> None:
        """Take the answer, except where newer work has replaced the question."""
        with self._until_merged:
            if self.collection.schedule.epoch == self._epoch:
                self._merge()

    def _kept_calibration(self, at_rest: bool, rushed: bool) -> Array | None:
        model, (changes, relabels) = self.collection.model, self._covered
        drift = DRIFT_IN_A_RUSH if rushed else DRIFT
        grown = not self._extent / drift < model.calibrated_on < self._extent * drift
        replaced = model.relabels + relabels > (1 - 1 / drift) * self._seeds.labels.sum()
        cheap = at_rest and changes and self._size <= ALWAYS_CALIBRATED
        return None if grown or replaced or cheap else model.calibration

    def _merge(self) -> None:
        collection, size = self.collection, self._size
        field, graph, schedule = collection.field, collection.graph, collection.schedule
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
            model, found = collection.model, self._refit
            model.adopt(found.judge)
            solved = np.s_[:size, : self._scores.shape[1]]
            model.evidence[solved], model.lent[solved] = found.evidence, found.lent
            model.curve, model.lesson = found.curve, found.lesson
            model.relabels += self._covered[1]
            if self._carried.calibration is None:
                model.calibration, model.calibrated_on = found.calibration, self._extent
                model.relabels = 0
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
        content = Content(self._vectors, self._words(), self._frequencies, self._originals)
        self._refit = refit(problem, self._scores, content, self._carried)
        learns = collection.settings.link_weight == "auto" and collection.links.outgoing
        if learns and self._refit.guesses is not None:
            trust = learn_trust(*edges, self._refit.guesses)
            if np.abs(trust - self._trust).max() > TRUST_STEP:
                self._trust, problem = trust, replace(problem, weights=weight_matrix(*edges, trust))
                self._propagate(problem)
                self._refit = refit(problem, self._scores, content, self._carried)

    def _propagate(self, problem: Problem) -> None:
        self._scores, diagonal = problem.solve(self._scores)
        self._held = diagonal * self._scores.sum(axis=1)
