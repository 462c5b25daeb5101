"""Every worker's graph holds every label message and every labelled document."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from streamssl.service.connections import Connections
from streamssl.service.group.entries import FOUNDER, LESSON, Entry, Key, Reader
from streamssl.service.group.layout import Layout
from streamssl.service.group.pooling import Pool
from streamssl.service.pulse import Pulse
from streamssl.service.state import State
from streamssl.storage.store import DOCUMENT, LABEL, encode_fact


class Shared:
    """A copy of the shared topic. Only a shard's owner writes that shard's entries."""

    def __init__(self, connections: Connections, layout: Layout, pulse: Pulse) -> None:
        self.entries: dict[Key, bytes] = {}
        self.founder: str | None = None
        self.touched: set[Key] = set()  # own facts that may differ from their entries
        self.pool = Pool(layout.max_bytes)
        self._layout = layout
        self._reader = Reader(connections, layout.shared, pulse)
        self._note(self._reader.read(0))

    def incoming(self, shards: Collection[int]) -> dict[Key, bytes | None]:
        """What the owners of other shards have written since the last call."""
        news = self._note(self._reader.poll())
        own = {key for key in news if self._layout.home(*key[1:]) in shards}
        self.touched |= own
        return {key: value for key, value in news.items() if key not in own}

    def outgoing(self, shards: Collection[int], state: State) -> dict[int, dict[Key, bytes | None]]:
        """For each own shard, the entries that would bring the topic up to date."""
        labelled = {
            (DOCUMENT, name, id)
            for name, collection in state.engine.collections.items()
            for id in collection.given_labels()
        }
        documents = {key for key in self.entries if key[0] == DOCUMENT}
        edited = {key for key in self.touched if key[0] == LABEL or key in labelled}
        self.touched.clear()
        outgoing: dict[int, dict[Key, bytes | None]] = defaultdict(dict)
        for key in (labelled ^ documents) | edited:
            if (shard := self._layout.home(*key[1:])) in shards:
                fact = state.store.fact(*key) if key[0] == LABEL or key in labelled else None
                value = encode_fact(fact) if fact else None
                if value != self.entries.get(key):
                    outgoing[shard][key] = value
        return outgoing

    def close(self) -> None:
        self._reader.close()

    def _note(self, entries: Iterable[Entry]) -> dict[Key, bytes | None]:
        news = dict(entries)
        if founder := news.pop(FOUNDER, None):
            self.founder = founder.decode()
        for key in [key for key in news if key[0] == LESSON]:
            self.pool.note(key, news.pop(key))
        for key, value in news.items():
            if value:
                self.entries[key] = value
            else:
                self.entries.pop(key, None)
        return news
