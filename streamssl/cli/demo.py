"""`streamssl demo`: the daemon with nothing to set up."""

import signal
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import click
from msgspec import Meta, Struct

from streamssl.cli.options import configurable
from streamssl.cli.progress import progress
from streamssl.cli.reading import FILE, Reader, labels_option
from streamssl.inputs.settings import FileSettings
from streamssl.service.errors import FatalError
from streamssl.service.logs import LogSettings, configure_logs, printable
from streamssl.service.web.settings import WebSettings
from streamssl.settings import Settings

if TYPE_CHECKING:
    from streamssl.service.demo import Demo
    from streamssl.service.demo.overview import Overview

SAMPLE = Path(__file__).parents[1] / "service" / "demo" / "sample.jsonl"
ROWS_SHOWN = 25


class DemoSettings(Struct, frozen=True, kw_only=True):
    data_dir: Annotated[
        str | None,
        Meta(description="Keep documents and labels in this folder, and go on from them."),
    ] = None


@click.command()
@click.argument("file", type=FILE, required=False)
@labels_option
@click.option("--exit", "then_exit", is_flag=True, help="Stop once everything is labelled.")
@configurable(own=DemoSettings, web=WebSettings, reading=FileSettings, settings=Settings)
def command(
    file: str | None,
    labels: str | None,
    then_exit: bool,
    own: DemoSettings,
    web: WebSettings,
    reading: FileSettings,
    settings: Settings,
    collections: dict[str, Settings],
) -> None:
    """Run the daemon on an embedded broker and Redis, and feed it FILE.

    Without FILE it takes a bundled sample of synthetic, model-labelled forum posts and web pages,
    unless --data-dir holds earlier work. It prints what it labelled, then serves the dashboard
    until Ctrl-C.

    \b
    streamssl demo
    streamssl demo tickets.csv --field id=Number --field text=Body --data-dir work
    """
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    configure_logs(LogSettings(log_level="error"))  # a start on new servers is full of warnings
    click.echo("Starting a broker, Redis and the daemon ...", err=True)
    from streamssl.service.demo import running_demo

    try:
        with running_demo(own.data_dir, web, settings, collections) as demo:
            configure_logs(LogSettings(log_level="warning"))
            if not file and demo.is_empty():
                click.echo("Sending the bundled sample: synthetic posts and pages.", err=True)
                file = str(SAMPLE)
            # Row numbers as ids would make a second file overwrite the documents of the first.
            with Reader(file, labels, reading, number_rows=not own.data_dir) as reader:
                _label(demo, reader)
                click.echo(f"\nDashboard  {demo.url}")
                if then_exit:
                    click.echo("It closes now. Leave out --exit to keep it open.", err=True)
                else:
                    _stay(demo, kept=bool(own.data_dir))
    except FatalError as error:
        raise click.ClickException(str(error)) from error


def _label(demo: "Demo", reader: Reader) -> None:
    from streamssl.service.demo import UNREAD_BYTES

    too_large = demo.feed(reader.messages("Labelling"))
    for id in too_large:
        click.echo(
            f"Document {id!r} is over the embedded broker's {UNREAD_BYTES >> 20} MiB. "
            "Shorten it, or use `streamssl label` or `streamssl run`.",
            err=True,
        )
    reader.bad_lines += len(too_large) + demo.daemon.stats.dead_lettered
    with progress("Solving"):
        demo.settle()
    lines = [line for overview in demo.overviews() for line in _table(overview)]
    click.echo("\n".join(map(printable, lines)) or "There are no documents.")


def _table(overview: "Overview") -> Iterator[str]:
    summary = overview.summary
    given = sum(summary.given.values())
    labelled = summary.documents - summary.unlabelled
    yield ""
    yield (
        f"Labelled {labelled:,} of {summary.documents:,} documents in collection {summary.name} "
        f"from {given:,} given labels."
    )
    if not summary.classes:
        yield "Give some examples in the dashboard's review queue, or in a `label` field."
        return
    classes = sorted(summary.classes.items(), key=lambda item: -item[1])
    width = min(30, max(len("class"), *map(len, summary.classes)))
    yield ""
    yield f"{'class':<{width}}  given  documents  a typical one, with its confidence"
    for name, count in classes[:ROWS_SHOWN]:
        row = f"{name[:width]:<{width}}  {summary.given.get(name, 0):>5,}  {count:>9,}"
        if example := overview.examples.get(name):
            text = example.text or example.id
            row += f"  {example.confidence:.2f}  {text if len(text) <= 50 else text[:47] + '...'}"
        yield row
    if rest := classes[ROWS_SHOWN:]:
        yield f"and {len(rest):,} more classes"


def _stay(demo: "Demo", *, kept: bool) -> None:
    click.echo(f"Redis      {demo.connections.redis}\nKafka      {demo.connections.broker}")
    fate = "The work is kept." if kept else "Nothing is kept without --data-dir."
    with suppress(KeyboardInterrupt):
        click.echo(f"\nPress Ctrl-C to stop. {fate}", err=True)
        demo.wait_until(lambda: False)
