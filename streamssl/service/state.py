"""The store, and an engine that has seen exactly the facts in it."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from streamssl.engine import Engine, StaleSnapshotError
from streamssl.messages import Message
from streamssl.service.errors import FatalError
from streamssl.service.pulse import Pulse
from streamssl.service.stats import Stats
from streamssl.settings import Settings
from streamssl.storage.folder import SNAPSHOT, STORE
from streamssl.storage.snapshots import DamagedSnapshotError, read_snapshot
from streamssl.storage.store import Store

log = logging.getLogger(__name__)


class State:
    """Opening it restores the engine: from the snapshot if that is sound, else from every fact."""

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        collections: Mapping[str, Settings],
        stats: Stats,
        pulse: Pulse,
    ) -> None:
        self.snapshot_path = folder / SNAPSHOT
        self.snapshot_seq = 0
        self.snapshot_mark: str | None = None
        self._settings, self._collections = settings, dict(collections)
        self._stats, self._pulse = stats, pulse
        self._applied_seq = 0
        self._unstored = False  # the engine has seen facts that the store has not
        self.store = Store(folder / STORE)
        try:
            self._restore()
        except BaseException:
            self.store.close()
            raise

    @property
    def is_lagging(self) -> bool:
        """Whether the store has facts that the engine has not seen."""
        return self._applied_seq < self.store.progress.seq

    @property
    def is_consistent(self) -> bool:
        return not (self.is_lagging or self._unstored)

    def apply(self, messages: Sequence[Message]) -> tuple[list[Message], list[tuple[int, str]]]:
        """Returns the facts, which must go to `write` next, and the refusals."""
        self._unstored = True
        outcome = self.engine.apply(messages)
        return [fact for _, fact in outcome.facts], outcome.refused

    def write(self, facts: Sequence[Message]) -> None:
        self.store.write(facts)
        self._unstored, self._applied_seq = False, self.store.progress.seq

    def rebuild(self) -> list[str]:
        """Start a new engine on every fact. Returns the causes of any that it refused."""
        self.engine, self._applied_seq = Engine(self._settings, self._collections), 0
        if causes := self.catch_up():
            self._stats.notice(f"{len(causes):,} stored facts are left out: {causes[0]}")
        self.engine.settle()
        return causes

    def catch_up(self) -> list[str]:
        """Give the engine the facts that it lacks. Returns the causes of any that it refused."""
        refused: list[Message] = []
        for facts in self.store.since(self._applied_seq):
            self._pulse.beat()
            refused += [facts[index] for index, _ in self.engine.apply(facts).refused]
        # The store keeps no history, so a fact may come before the one that made room for it.
        causes = [cause for fact in refused for _, cause in self.engine.apply([fact]).refused]
        self._applied_seq = self.store.progress.seq
        return causes

    def _restore(self) -> None:
        progress = self.store.progress
        try:
            origin, arrays = read_snapshot(self.snapshot_path)
            in_range = progress.pruned <= origin.seq <= progress.seq
            if origin.store_id != progress.store_id or not in_range:
                raise DamagedSnapshotError("it is of another store, or of another time")
            self.engine = Engine.restore(arrays, self._settings, self._collections)
        except FileNotFoundError:
            self._rebuild_because("there is no snapshot")
        except DamagedSnapshotError as error:
            self.snapshot_path.unlink()
            self._rebuild_because(f"the snapshot is unusable ({error})")
        except StaleSnapshotError as error:
            if causes := self._rebuild_because(f"the snapshot is out of date ({error})"):
                raise FatalError(
                    f"these settings cannot take {len(causes):,} stored facts ({causes[0]}): "
                    "go back to the earlier ones, or choose another --data-dir"
                ) from None
        else:
            del arrays
            self.snapshot_seq, self.snapshot_mark = origin.seq, origin.mark
            self._stats.snapshot_at = self.snapshot_path.stat().st_mtime
            self._applied_seq = origin.seq
            log.info("Restored the snapshot")
            if self.catch_up():
                self.snapshot_mark = None
                self._rebuild_because("the snapshot does not fit the facts after it")

    def _rebuild_because(self, reason: str) -> list[str]:
        if self.store.progress.seq:
            self._stats.notice(f"Rebuilding from the store, because {reason}")
        return self.rebuild()
