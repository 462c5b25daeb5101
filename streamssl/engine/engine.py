"""All collections behind one writer."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from streamssl.arrays import Array
from streamssl.engine import snapshot
from streamssl.engine.collection import Collection
from streamssl.engine.ledger import Batch
from streamssl.engine.publishing import Publication
from streamssl.engine.solving import Solve
from streamssl.features.encoding import load_encoder
from streamssl.messages import Deletion, Message, RefusedError
from streamssl.settings import Settings
from streamssl.threads import one_blas_thread

MAX_COLLECTIONS = 10_000


class Outcome(NamedTuple):
    """What became of a batch's messages, each by its place in the batch."""

    facts: list[tuple[int, Message]]  # what to store; messages that changed nothing are left out
    refused: list[tuple[int, str]]


class Engine:
    """Takes messages and returns the results that changed. One thread may call it."""

    def __init__(self, settings: Settings, per_collection: Mapping[str, Settings] = {}) -> None:
        self._settings, self._per_collection = settings, per_collection
        self.collections: dict[str, Collection] = {}
        self._active: dict[str, Collection] = {}  # those that may have queued work
        self._solving = False
        for one in (settings, *per_collection.values()):
            load_encoder(one.encoder)  # a bad name fails now, and not at some later message

    def settings(self, collection: str) -> Settings:
        return self._per_collection.get(collection, self._settings)

    @property
    def busy(self) -> bool:
        return any(collection.busy for collection in self._active.values())

    def apply(self, messages: Sequence[Message]) -> Outcome:
        outcome, places = Outcome([], []), dict[str, list[int]]()
        for place, message in enumerate(messages):
            places.setdefault(message.collection, []).append(place)
        for name, its_places in places.items():
            if name not in self.collections and len(self.collections) >= MAX_COLLECTIONS:
                cause = f"there are {MAX_COLLECTIONS:,} collections already; empty one first"
                outcome.refused.extend((place, cause) for place in its_places)
            else:
                self._apply(self._open(name), messages, its_places, outcome)
        outcome.facts.sort()
        outcome.refused.sort()
        return outcome

    def sweep(self) -> None:
        for collection in self._active.values():
            collection.sweep()

    def publish(self, limit: int) -> list[Publication]:
        """Look at up to `limit` documents of each collection, the newest first."""
        found = [one.publish(limit) for one in self._active.values() if len(one.published)]
        for name in [name for name, one in self._active.items() if not one.busy]:
            if self._active.pop(name).empty:
                del self.collections[name]
        return [publication for publication in found if publication]

    def republish(self, collection: str | None = None) -> None:
        for name, one in self.collections.items():
            if collection in (None, name):
                one.republish()
                self._active[name] = one

    def begin_solve(self, force: bool = False) -> Solve | None:
        """Copy the collection that has waited longest for a solve, if one is due."""
        due = [
            one for one in self.collections.values() if one.schedule.wanted and (force or one.due)
        ]
        if self._solving or not due:
            return None
        self._solving = True
        chosen = min(due, key=lambda one: one.schedule.solved_at or 0)
        at_rest = force or chosen.schedule.paused
        return Solve(chosen, at_rest, rushed=chosen.schedule.grown and not at_rest)

    def finish_solve(self, solve: Solve) -> None:
        self._solving = False
        solve.merge()
        if self.collections.get(solve.collection.name) is solve.collection:
            self._active[solve.collection.name] = solve.collection

    def settle(self, name: str | None = None) -> None:
        """Solve one collection, or all that changed, now. A solve under way becomes void."""
        for collection in [self.collections[name]] if name else self.collections.values():
            while collection.schedule.wanted:
                solve = Solve(collection, at_rest=True, rushed=True)
                solve.run()
                solve.merge()
                self._active[collection.name] = collection

    def expired(self, now: float) -> list[Deletion]:
        return [deletion for one in self.collections.values() for deletion in one.expired(now)]

    def snapshot(self, room: Array = snapshot.NO_ROOM) -> dict[str, Array]:
        """A copy of all state. Memory that is already in use, as `room`, makes it far quicker."""
        state = {
            name: (snapshot.signature(one.settings), snapshot.state_of(one, len(one.ledger.ids)))
            for name, one in self.collections.items()
        }
        return snapshot.to_arrays(state, room)

    def snapshot_size(self) -> int:
        return sum(snapshot.size_of(one, len(one.ledger.ids)) for one in self.collections.values())

    @classmethod
    def restore(
        cls,
        arrays: dict[str, Array],
        settings: Settings,
        per_collection: Mapping[str, Settings] = {},
    ) -> "Engine":
        engine = cls(settings, per_collection)
        for name, (signature, state) in snapshot.from_arrays(arrays).items():
            if signature != snapshot.signature(engine.settings(name)):
                raise snapshot.StaleSnapshotError(f"the settings of {name!r} have changed")
            snapshot.set_state(engine._open(name), state)
        return engine

    def _open(self, name: str) -> Collection:
        if name not in self.collections:
            self.collections[name] = Collection(name, self.settings(name))
        self._active[name] = self.collections[name]
        return self.collections[name]

    def _apply(
        self,
        collection: Collection,
        messages: Sequence[Message],
        places: list[int],
        outcome: Outcome,
    ) -> None:
        batch, before = Batch(), len(outcome.facts)
        collection.reserve(len(places))
        for place in places:
            try:
                if fact := collection.record(messages[place], batch):
                    outcome.facts.append((place, fact))
            except RefusedError as error:
                outcome.refused.append((place, str(error)))
        if len(outcome.facts) > before:
            with one_blas_thread():
                collection.apply(batch)
