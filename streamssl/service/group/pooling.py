"""Workers pool their vector models, which wins back part of what their smaller graphs lose."""

from collections import defaultdict
from collections.abc import Collection

import msgspec
import numpy as np

from streamssl.engine import Engine
from streamssl.propagation.lessons import Lesson
from streamssl.service.group.entries import LESSON, Key

NEWS = 0.1  # a lesson that has changed by less is not worth a solve in every other worker


class Pool:
    """The lessons on the shared topic. A worker's stands under the first of its shards."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._lessons: dict[str, dict[int, Lesson]] = defaultdict(dict)  # by collection and shard
        self._offered: dict[tuple[str, int], Lesson] = {}

    def note(self, key: Key, value: bytes | None) -> None:
        _, name, shard = key
        if value:
            self._lessons[name][int(shard)] = _decode(value)
        else:
            self._lessons[name].pop(int(shard), None)
            if not self._lessons[name]:
                del self._lessons[name]

    def advise(self, engine: Engine, shards: Collection[int]) -> None:
        """Give each collection the other workers' lessons, if they are new to it."""
        for name, collection in engine.collections.items():
            lessons = self._lessons.get(name, {})
            advice = [lessons[shard] for shard in sorted(lessons) if shard not in shards]
            if list(map(id, advice)) != list(map(id, collection.model.advice)):
                collection.advise(advice)

    def outgoing(self, engine: Engine, shards: Collection[int]) -> dict[Key, bytes | None]:
        """This worker's new lessons, and the removal of those that nobody stands behind."""
        first = min(shards)
        entries: dict[Key, bytes | None] = {
            (LESSON, name, str(shard)): None
            for name, lessons in self._lessons.items()
            for shard in lessons
            if shard in shards and (shard != first or name not in engine.collections)
        }
        before, self._offered = self._offered, {}
        for name, collection in engine.collections.items():
            if lesson := collection.model.lesson:
                self._offered[name, first] = lesson
                said = self._lessons.get(name, {}).get(first)
                if lesson is not before.get((name, first)) and _is_news(lesson, said):
                    value = _encode(lesson)
                    entries[LESSON, name, str(first)] = (
                        value if len(value) <= self._max_bytes else None
                    )
        return entries

    def offer_again(self) -> None:
        """The last offer may never have been committed."""
        self._offered = {}


def _is_news(lesson: Lesson, said: Lesson | None) -> bool:
    if not said or not said.fits(lesson):
        return True
    moved = np.linalg.norm(lesson.weights - said.ordered_like(lesson).weights)
    grown = abs(lesson.documents - said.documents)
    return bool(moved > NEWS * np.linalg.norm(said.weights) or grown > NEWS * said.documents)


def _encode(lesson: Lesson) -> bytes:
    rows = np.vstack([lesson.weights, lesson.offsets]).astype("<f4")
    return msgspec.msgpack.encode((lesson.classes, lesson.documents, rows.tobytes()))


def _decode(value: bytes) -> Lesson:
    classes, documents, data = msgspec.msgpack.decode(value, type=tuple[list[str], int, bytes])
    rows = np.frombuffer(data, "<f4").reshape(-1, len(classes))
    return Lesson(classes, documents, rows[:-1], rows[-1])
