"""Streams the messages of a JSON Lines or CSV file, plain or gzipped."""

import codecs
import gzip
import io
import os
import re
import sys
import time
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from streamssl.inputs.mapping import fold
from streamssl.inputs.numbering import RowNumbers
from streamssl.inputs.parse import Parser
from streamssl.inputs.tables import HEADER_WITHIN, read_table
from streamssl.inputs.values import MAX_MESSAGE_BYTES, decode_json
from streamssl.messages import Message, RefusedError

_UNDECODED = re.compile("[\udc80-\udcff]")
_OBJECT = re.compile(r'\{\s*"\w')  # inside a CSV cell, the quotation mark would be doubled


class MessageFile:
    """Iterates once over (line number, message or refusal). The path "-" is standard input.

    A file that cannot be read at all raises RefusedError.
    """

    def __init__(
        self,
        path: str,
        parser: Parser,
        encoding: str = "utf-8",
        *,
        labels_only: bool = False,
        number_rows: bool = False,
    ) -> None:
        self.name = "standard input" if path == "-" else path
        self.size = os.path.getsize(path) if os.path.isfile(path) else None
        self._path = path
        self._parser = parser
        self._known = parser.field_map.names()
        self._labels_only = labels_only
        self._numbers = RowNumbers(parser) if number_rows else None
        self._source: io.BufferedReader | None = None
        try:
            "".encode(encoding)
            self._encoding = codecs.lookup(encoding).name
        except LookupError:
            raise RefusedError(f"there is no text encoding called {encoding!r}") from None

    @property
    def position(self) -> int:
        """The bytes read so far, out of `size`."""
        if self._source is None or self.size is None:
            return 0
        return self.size if self._source.closed else self._source.tell()

    def __iter__(self) -> Iterator[tuple[int, Message | RefusedError]]:
        line = 0
        stdin = self._path == "-"
        with open(sys.stdin.fileno() if stdin else self._path, "rb", closefd=not stdin) as source:
            self._source = source
            try:
                for row, (line, record) in enumerate(self._records(self._lines(source)), 1):
                    if message := self._parse(record, row):
                        yield line, message
                if self._numbers:
                    self._numbers.check()
            except RefusedError as error:
                raise RefusedError(f"{self.name}: {error}") from None
            except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
                yield line + 1, RefusedError(f"the file is cut short or damaged here: {error}")

    def _parse(self, record: Any, row: int) -> Message | RefusedError | None:
        if isinstance(record, RefusedError):
            return record
        try:
            if self._numbers:
                return self._numbers.parse(record, row, time.time())
            return self._parser.record(record, received=time.time(), labels_only=self._labels_only)
        except RefusedError as error:
            return error

    def _lines(self, source: io.BufferedReader) -> Iterator[str]:
        data = gzip.GzipFile(fileobj=source) if source.peek(1)[:1] == b"\x1f" else source
        # Bytes that do not decode are kept as surrogates, so that they spoil only their own line.
        with io.TextIOWrapper(data, self._encoding, "surrogateescape") as text:
            while line := text.readline(MAX_MESSAGE_BYTES + 1):
                yield line.removeprefix("\ufeff")
                while len(line) > MAX_MESSAGE_BYTES and not line.endswith("\n"):
                    line = text.readline(MAX_MESSAGE_BYTES + 1)  # the rest of a refused line

    def _records(self, lines: Iterator[str]) -> Iterator[tuple[int, Any]]:
        top = list(islice(lines, HEADER_WITHIN))
        first = next(filter(None, map(str.strip, top)), "")
        has_objects = first.startswith("{") or any(map(_OBJECT.match, top))
        if "\0" in first and not has_objects:
            raise RefusedError(
                f"this is not {self._encoding} text. Save it as CSV or JSON Lines in UTF-8, "
                "or name its encoding, as in --encoding utf-16"
            )
        if first == "[" or re.match(r"\[\s*\{", first):
            raise RefusedError("this is a JSON array. Write one object a line: jq -c '.[]' FILE")
        name = self._path.lower().removesuffix(".gz")
        if has_objects or not first or name.endswith((".jsonl", ".ndjson", ".json")):
            yield from self._objects(chain(top, lines))
            return
        for number, row in read_table(chain(top, lines), self._known):
            damaged = isinstance(row, dict) and any(map(_undecoded, row.values()))
            yield number, self._wrong_encoding() if damaged else row

    def _objects(self, lines: Iterator[str]) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(lines, 1):
            if not line or line.isspace():
                continue
            try:
                record = decode_json(line)
            except RefusedError as error:
                record = self._wrong_encoding() if _undecoded(line) else error
            if isinstance(record, dict) and not "".join(record).islower():
                folded = {fold(name): value for name, value in record.items()}
                record = {name: folded[name] for name in self._known & folded.keys()} | record
            yield number, record

    def _wrong_encoding(self) -> RefusedError:
        return RefusedError(
            f"the text is not {self._encoding.upper()}. Save the file as UTF-8, "
            "or name its encoding, as in --encoding cp1252"
        )


def _undecoded(text: str) -> bool:
    return not text.isascii() and _UNDECODED.search(text) is not None
