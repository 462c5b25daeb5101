"""The names of streamssl's keys in Redis.

A collection's name is never empty and has no colon, so no id or class can reach the keys of
another collection, or the daemon's own.
"""

from typing import NamedTuple


class Keys(NamedTuple):
    """The keys under one prefix."""

    prefix: str = "streamssl"

    def document(self, collection: str, id: str) -> str:
        """The string that holds a document's result."""
        return f"{self.prefix}:{collection}:doc:{id}"

    def members(self, collection: str, label: str) -> str:
        """The sorted set of a class's ids, by timestamp."""
        return f"{self.prefix}:{collection}:class:{label}"

    def internal(self, name: str) -> str:
        """A key of the daemon's own bookkeeping."""
        return f"{self.prefix}::{name}"
