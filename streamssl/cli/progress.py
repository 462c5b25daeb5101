"""The progress bar of long commands."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(description: str, *, shown: bool = True) -> Iterator[Callable[..., None]]:
    """Yield `update(done, total, note)`, which draws on standard error if that is a terminal.

    A total of None draws a bar with no end.
    """
    if not (shown and sys.stderr.isatty()):
        yield lambda done, total=None, note="": None
        return

    from rich import progress as bars
    from rich.console import Console

    columns = *bars.Progress.get_default_columns(), bars.TextColumn("{task.fields[note]}")
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None, note="")
        yield lambda done, total=None, note="": bar.update(
            task, completed=done, total=total, note=note
        )
