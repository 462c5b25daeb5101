"""--field: finds our fields under the user's own names."""

import re
from collections.abc import Mapping
from typing import Any

from streamssl.inputs.presets import Record
from streamssl.inputs.values import FIELDS
from streamssl.messages import RefusedError

CONTENT = ("text", "title", "html", "vector")


def fold(name: str) -> str:
    """Make "Reply To" and "reply_to" the same name."""
    return re.sub(r"[\s-]+", "_", name.strip()).lower()


class FieldMap:
    def __init__(self, sources: Mapping[str, str]) -> None:
        for name in sources:
            if name not in FIELDS:
                raise RefusedError(f"--field cannot set {name!r}; it takes {', '.join(FIELDS)}")
        self._sources = {name: _Source(source) for name, source in sources.items()}
        self._essential = sources.keys() & {"id", *CONTENT}
        # With label=target, the column `target` holds a class and no longer means a span.
        columns = {source.folded for source in self._sources.values()}
        self._spent = sources.keys() | (columns - {"id", "url"})

    def names(self) -> set[str]:
        """The folded column names that a message is read from."""
        return {*FIELDS, *(source.folded for source in self._sources.values())}

    def apply(self, record: Record, *, labels_only: bool = False) -> Record:
        found = {
            name: value
            for name, source in self._sources.items()
            if (value := source.find(record)) is not None
        }
        # `send` and the dashboard write our own names to the same topics.
        if labels_only or (self._essential and not self._essential & found.keys()):
            return {**record, **found}
        return {name: record[name] for name in record if name not in self._spent} | found


class _Source:
    """A column's name or, where the record has no such column, a JMESPath expression."""

    def __init__(self, source: str) -> None:
        import jmespath

        self._column = source
        self.folded = fold(source)
        try:
            self._expression = jmespath.compile(source)
        except ValueError:  # a name such as "Post body"
            self._expression = jmespath.compile("`null`")

    def find(self, record: Record) -> Any:
        for name in (self._column, self.folded):
            if name in record:
                return record[name]
        try:
            return self._expression.search(record)
        except (ValueError, TypeError, RecursionError) as error:
            raise RefusedError(f"--field {self._column} failed: {str(error)[:200]}") from None
