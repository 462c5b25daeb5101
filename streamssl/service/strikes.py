"""Finds the message that keeps bringing the daemon down, so that it becomes a dead letter.

The records of a batch that the daemon died on are suspects, and come one by one after the restart.
One that then raises an exception is guilty. A crash of the process could be anybody's kill -9, so
it takes two of those on the same record.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from streamssl.service.records import Record, place_of
from streamssl.storage.store import Store

GUILTY = 3
PROBATION_SECONDS = 10.0  # of work, after a stop that was not clean


class Strikes:
    def __init__(self, store: Store) -> None:
        self._store, self._strikes = store, store.progress.strikes
        self._probation_left = PROBATION_SECONDS if store.progress.running else 0.0

    def has_suspect(self, records: Sequence[Record]) -> bool:
        return bool(self._strikes) and any(place_of(record) in self._strikes for record in records)

    def convicts(self, record: Record) -> bool:
        guilty = self._strikes.get(place_of(record), 0) >= GUILTY
        if guilty:
            del self._strikes[place_of(record)]
        return guilty

    @contextmanager
    def watching(self, records: Sequence[Record]) -> Iterator[None]:
        """Hold the records to account for whatever happens inside."""
        started = time.monotonic()
        # A crash leaves no time to write, so after one, strikes are given first and taken back.
        in_advance = bool(records) and (self._probation_left > 0 or self.has_suspect(records))
        if in_advance:
            self._set(records, self._strikes.get(place_of(records[0]), 0) + 1)
        try:
            yield
        except (MemoryError, OSError):  # the machine's fault, not a message's
            self._set(records, 0)
            raise
        except BaseException:
            self._set(records, GUILTY if len(records) == 1 else 1)
            raise
        if in_advance:
            self._set(records, 0)
            self._probation_left -= time.monotonic() - started

    def _set(self, records: Sequence[Record], count: int) -> None:
        for place in map(place_of, records):
            if count:
                self._strikes[place] = count
            else:
                self._strikes.pop(place, None)
        self._store.write()
