"""Collections: a batch of messages in, changed results out. It knows no server and no file."""

from streamssl.engine.collection import Collection
from streamssl.engine.engine import Engine, Outcome
from streamssl.engine.publishing import Publication
from streamssl.engine.snapshot import StaleSnapshotError
from streamssl.engine.solving import Solve

__all__ = ["Collection", "Engine", "Outcome", "Publication", "Solve", "StaleSnapshotError"]
