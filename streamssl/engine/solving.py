"""A global solve: copy, solve on any thread, merge."""

import time

import numpy as np

from streamssl.engine.collection import Collection
from streamssl.graph.edges import NEAR, weight_matrix
from streamssl.graph.nearest import Lists
from streamssl.propagation.bandwidth import tune_sigma
from streamssl.propagation.problem import Problem


class Solve:
    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        field, graph = collection.field, collection.graph
        self._covered = collection.schedule.begin()
        self._epoch = collection.schedule.epoch
        self._documents, self._size = len(collection), len(collection.ledger.ids)
        nodes = np.arange(self._size, dtype=np.int32)
        self._edges = graph.edges.rows.take(nodes)
        self._trust = graph.edges.trust.copy()
        self._seeded = nodes[field.is_seed(nodes)]
        self._seeds = field.seeds(self._seeded)
        self._classes = np.flatnonzero(field.supports)
        self._scores = field.scores[: self._size].copy()
        self._sigma = graph.sigma
        self._lists = None
        if collection.settings.sigma == "tuned":
            self._lists = Lists(*(part[: self._size].copy() for part in graph.lists))
        field.touched[:] = False

    def run(self) -> None:
        started, collection = time.perf_counter(), self.collection
        weights = weight_matrix(*self._edges, self._trust)
        problem = Problem(collection.field.method, weights, self._seeded, self._seeds)
        if self._lists:
            others = weight_matrix(*self._edges, self._trust * (np.arange(4) != NEAR))
            self._sigma = tune_sigma(problem, self._lists, collection.graph.profile, others)
        self._scores, diagonal = problem.solve(self._scores)
        self._held = diagonal * self._scores.sum(axis=1)
        self.seconds = time.perf_counter() - started

    def merge(self) -> None:
        """Take the answer, except where newer work has replaced the question."""
        collection = self.collection
        field, graph, schedule = collection.field, collection.graph, collection.schedule
        if schedule.epoch != self._epoch:
            return
        # 1. Scores, for the documents and classes that the copy knew.
        kept = np.flatnonzero(~schedule.moved[: self._size])
        field.scores[np.ix_(kept, self._classes)] = self._scores[np.ix_(kept, self._classes)]
        # 2. Whatever changed meanwhile is owed an update again.
        field.work.reset(self._held)
        field.work.push(np.flatnonzero(field.touched | schedule.moved))
        schedule.finish(self._covered, self._documents, self.seconds)
        # 3. A new σ changes every weight, so it takes one more solve.
        if self._sigma != graph.sigma:
            graph.set_sigma(self._sigma)
            field.follow(graph.edges)
            schedule.changes += self._documents
        collection.sweep(np.flatnonzero(field.touched & (field.given > 0)).tolist())
        collection.published.backlog = len(collection.ledger.ids)
