"""A collection's classes: their names, and the columns that they take."""

from collections.abc import Iterable

from streamssl.arrays import Table
from streamssl.messages import RefusedError

MAX_CLASSES = 1000


class Classes(Table):
    """A class lasts while a label, a waiting label or a prior mentions it."""

    SAVED = ("names", "mentions", "columns", "spare")

    def __init__(self, two_only: bool) -> None:
        self._two_only = two_only
        self.names: list[str] = []
        self.mentions: list[int] = []
        self.columns: dict[str, int] = {}  # by folded name
        self.spare: list[int] = []

    def spelling(self, name: str) -> str:
        column = self.columns.get(name.casefold())
        return name if column is None else self.names[column]

    def mention(self, names: Iterable[str], instead_of: Iterable[int] = ()) -> list[int]:
        """Count mentions, which replace those of some columns. Refuses, or returns the columns."""
        names, released = list(names), list(instead_of)
        if new := {name.casefold() for name in names} - self.columns.keys():
            kept = {self.columns.get(name.casefold()) for name in names}
            in_use = sum(n > released.count(c) or c in kept for c, n in enumerate(self.mentions))
            self._check(in_use + len(new))
        columns = [self._place(name) for name in names]
        for column in columns:
            self.mentions[column] += 1
        for column in released:
            self.mentions[column] -= 1
            if not self.mentions[column]:
                del self.columns[self.names[column].casefold()]
        return columns

    def recycle(self) -> None:
        """Free the columns of classes that have ended. Call it once their scores are cleared."""
        self.spare = [column for column, count in enumerate(self.mentions) if not count]

    def _check(self, count: int) -> None:
        if self._two_only and count > 2:
            raise RefusedError(
                "mincut separates two classes, and this would be a third; use another --method"
            )
        if count > MAX_CLASSES:
            raise RefusedError(f"a collection can have {MAX_CLASSES:,} classes; use another one")

    def _place(self, name: str) -> int:
        folded = name.casefold()
        if folded not in self.columns:
            if not self.spare:
                self.spare.append(len(self.names))
                self.names.append("")
                self.mentions.append(0)
            self.columns[folded] = self.spare.pop()
            self.names[self.columns[folded]] = name
        return self.columns[folded]
