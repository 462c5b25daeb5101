"""Writes results to standard output as JSON Lines or CSV."""

import csv
import io
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click
import msgspec

from streamssl.cli.options import Function
from streamssl.inputs.tables import escape_formula

RESULT_COLUMNS = ("id", "collection", "label", "confidence", "source", "scores", "updated_at")


def format_option(function: Function) -> Function:
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["json", "jsonl", "csv"]),
        default="json",
        metavar="json|csv",
        help="JSON Lines (the default), or CSV that is safe to open in a spreadsheet.",
    )(function)


class Output:
    """Takes Structs or dicts. CSV has the named columns; JSON has every field."""

    def __init__(self, output_format: str, columns: Sequence[str] = RESULT_COLUMNS) -> None:
        self._columns = columns if output_format == "csv" else None
        self._encoder = msgspec.json.Encoder()
        self._header = [columns]  # held back, so that a command that fails early prints nothing

    def write(self, rows: Iterable[Any]) -> None:
        data = self._csv(rows, self._columns) if self._columns else self._encoder.encode_lines(rows)
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    def _csv(self, rows: Iterable[Any], columns: Sequence[str]) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerows(self._header)
        self._header = []
        for row in map(msgspec.to_builtins, rows):
            writer.writerow(self._cell(row.get(column)) for column in columns)
        return text.getvalue().encode()

    def _cell(self, value: Any) -> Any:
        if isinstance(value, dict | bool):
            return self._encoder.encode(value).decode()
        return escape_formula(value) if isinstance(value, str) else value
