"""CSV as people and spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Set
from itertools import chain, islice

from streamssl.inputs.mapping import fold
from streamssl.inputs.values import MAX_MESSAGE_BYTES
from streamssl.messages import RefusedError

DELIMITERS = ",;\t|"
HEADER_WITHIN = 30  # lines

# What a spreadsheet would run, behind any apostrophes. A plain negative number is harmless.
_FORMULA = re.compile(r"'*(?!-\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])")


def escape_formula(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def read_table(
    lines: Iterator[str], known: Set[str]
) -> Iterator[tuple[int, dict[str, str] | RefusedError]]:
    """Yield each row under the header, by folded column name, with the line where it starts."""
    csv.field_size_limit(MAX_MESSAGE_BYTES)
    top = list(islice(lines, HEADER_WITHIN))
    skipped, delimiter = _find_header(top, known)
    spaced = f"{delimiter} " in top[skipped]
    rows = csv.reader(
        chain(top[skipped:], lines), delimiter=delimiter, skipinitialspace=spaced, strict=True
    )
    header: list[str] = []
    while True:
        line = skipped + rows.line_num + 1
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            last = skipped + rows.line_num
            cause = f"not valid CSV up to line {last} ({error}); check its quotation marks"
            if not header:
                raise RefusedError(f"the header is {cause}") from None
            yield line, RefusedError(cause)
            continue
        trimmed = [cell.strip() for cell in cells]
        if not header:
            header, first_row = _column_names(cells, known), trimmed
        elif any(trimmed[len(header) :]):
            cause = f"{len(cells)} cells under {len(header)} columns"
            yield line, RefusedError(f"{cause}; put quotation marks around text with {delimiter!r}")
        elif any(trimmed) and trimmed != first_row:  # joined files repeat their header
            row = dict(zip(header, map(_unescape_formula, trimmed), strict=False))
            if "label" in header:  # some writers leave out a row's last, empty cells
                row.setdefault("label", "")
            if row.get("target") and "text" in row:  # its offsets count the spaces too
                row["text"] = cells[header.index("text")]
            yield line, row


def _find_header(lines: list[str], known: Set[str]) -> tuple[int, str]:
    """The header is the first line with the most known names, or else with the most cells."""

    def merit(candidate: tuple[int, str]) -> tuple[int, int, int]:
        index, delimiter = candidate
        names = [fold(cell.strip().strip('"')) for cell in lines[index].split(delimiter, 1000)]
        hits = len(known & set(names))
        # A row of data may hold a known name by chance, but then the header above it does too.
        return hits, -index if hits or len(names) > 1 else -len(lines), len(names)

    filled = [index for index, line in enumerate(lines) if line.strip()] or [0]
    return max(((index, delimiter) for index in filled for delimiter in DELIMITERS), key=merit)


def _column_names(cells: list[str], known: Set[str]) -> list[str]:
    names = [fold(cell) if fold(cell) in known else cell.strip() for cell in cells]
    for name, count in Counter(names).items():
        if count > 1 and name in known:
            raise RefusedError(f"{count} columns are called {name!r}; rename all but one")
    return names
