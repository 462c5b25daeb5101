"""What the commands that read FILE and --labels share."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Self

import click

from streamssl.cli.options import Function
from streamssl.cli.progress import progress
from streamssl.inputs.files import MessageFile
from streamssl.inputs.settings import FileSettings
from streamssl.messages import BATCH_SIZE, Message, RefusedError

REPEATS_SHOWN = 10

FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)


def labels_option(function: Function) -> Function:
    return click.option(
        "--labels",
        type=FILE,
        help="A file of label messages (id or url, and label). They override labels in FILE.",
    )(function)


class Reader:
    """Reads the labels file and then FILE in batches, and reports each bad line.

    Leaving it as a context manager ends the command with status 1 if there was one.
    """

    def __init__(
        self,
        file: str | None,
        labels: str | None,
        settings: FileSettings,
        *,
        number_rows: bool = False,
    ) -> None:
        if file == labels == "-":
            raise click.UsageError("FILE and --labels cannot both be standard input.")
        parser, encoding = settings.parser(), settings.encoding
        self._files = []
        if labels:
            self._files.append(MessageFile(labels, parser, encoding, labels_only=True))
        if file:
            self._files.append(MessageFile(file, parser, encoding, number_rows=number_rows))
        self.read = 0
        self.bad_lines = 0
        self._file_name = ""
        self._lines: list[int] = []  # of the latest batch
        self._cause: tuple[str, str] | None = None  # the latest refusal's file and cause
        self._run: list[int] = []  # the lines refused one after another for it

    def batches(self, description: str, *, bar: bool = True) -> Iterator[list[Message]]:
        with progress(description, shown=bar) as update:
            for file in self._files:
                self._file_name, before = file.name, self.read + self.bad_lines
                for batch in self._batches_of(file):
                    yield batch
                    self.read += len(batch)
                    update(file.position, file.size, f"{self.read:,} messages")
                if self.read + self.bad_lines == before:
                    print(f"Note: {file.name} holds no messages.", file=sys.stderr)
        self._end_run()

    def messages(self, description: str) -> Iterator[Message]:
        return chain.from_iterable(self.batches(description))

    def refuse(self, refused: Iterable[tuple[int, str]]) -> None:
        """Report the messages of the latest batch that the engine did not take."""
        for index, cause in refused:
            self._report(self._lines[index], cause)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None and self.bad_lines:
            lines = "1 line was" if self.bad_lines == 1 else f"{self.bad_lines:,} lines were"
            raise click.ClickException(f"{lines} refused; {self.read:,} messages were read.")

    def _batches_of(self, file: MessageFile) -> Iterator[list[Message]]:
        batch: list[Message] = []
        self._lines = []
        for line, message in file:
            if isinstance(message, RefusedError):
                self._report(line, str(message))
                continue
            batch.append(message)
            self._lines.append(line)
            if len(batch) == BATCH_SIZE:
                yield batch
                batch, self._lines = [], []
        if batch:
            yield batch

    def _report(self, line: int, cause: str) -> None:
        self.bad_lines += 1
        if (self._file_name, cause) != self._cause or line != self._run[-1] + 1:
            self._end_run()
            self._cause = self._file_name, cause
        self._run.append(line)
        if len(self._run) <= REPEATS_SHOWN:  # a wrong column name fails every line alike
            print(f"{self._file_name}, line {line}: {cause}", file=sys.stderr)

    def _end_run(self) -> None:
        if self._cause and (unshown := self._run[REPEATS_SHOWN:]):
            place = f"{self._cause[0]}, lines {unshown[0]} to {unshown[-1]}"
            print(f"{place}: the same", file=sys.stderr)
        self._cause, self._run = None, []
