"""`streamssl label`: a file through the engine, with no servers."""

import gc
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import click
from msgspec import structs

from streamssl.cli.options import configurable
from streamssl.cli.output import RESULT_COLUMNS, Output, format_option
from streamssl.cli.progress import progress
from streamssl.cli.reading import FILE, Reader, labels_option
from streamssl.inputs.settings import FileSettings
from streamssl.messages import BATCH_SIZE
from streamssl.settings import Settings

if TYPE_CHECKING:
    from streamssl.engine import Publication
    from streamssl.labeler import Labeler

CHANGE_COLUMNS = (*RESULT_COLUMNS, "previous_label", "deleted")


@click.command()
@click.argument("file", type=FILE)
@labels_option
@format_option
@click.option("--changes", is_flag=True, help="Print every publication as it happens.")
@configurable(reading=FileSettings, settings=Settings)
def command(
    file: str,
    labels: str | None,
    output_format: str,
    changes: bool,
    reading: FileSettings,
    settings: Settings,
    collections: dict[str, Settings],
) -> None:
    """Label every document of FILE from the few that have a label.

    FILE is JSON Lines or CSV, plain or gzipped, or - for standard input. Each row needs `text`
    (or `title`, `html`, `vector`), and some need a `label`. A bad line is reported, the rest are
    labelled, and the exit status is 1.

    \b
    streamssl label posts.jsonl > labelled.jsonl
    streamssl label tickets.csv --field text=Body --field label=Team --format csv
    streamssl label comments.jsonl.gz --preset reddit --labels examples.csv
    """
    from streamssl.labeler import Labeler

    output = Output(output_format, CHANGE_COLUMNS if changes else RESULT_COLUMNS)
    with Reader(file, labels, reading, number_rows=True) as reader:
        labeler = Labeler(settings, collections)

        def publish() -> None:
            publications = labeler.publish()
            if changes:
                output.write(_changes(publications))

        for batch in reader.batches("Labelling", bar=not changes):
            reader.refuse(labeler.apply(batch).refused)
            publish()
        with progress("Solving", shown=not changes):
            labeler.solve()
            publish()
        if not changes:
            results = labeler.results()
            while chunk := list(islice(results, BATCH_SIZE)):
                output.write(chunk)
        output.write([])
        _warn(labeler)
    gc.freeze()  # spares the interpreter a last walk over everything


def _changes(publications: list["Publication"]) -> Iterator[dict[str, Any]]:
    for publication in publications:
        for id in publication.deleted:
            yield {"id": id, "collection": publication.collection, "deleted": True}
        for update in publication.updates():
            yield structs.asdict(update.result) | {"previous_label": update.previous_label}


def _warn(labeler: "Labeler") -> None:
    """Point out the slips that would otherwise pass for a result."""
    from streamssl.engine import views

    for summary in map(views.summary, labeler.engine.collections.values()):
        if summary.waiting_labels:
            click.echo(
                f"Note: {summary.waiting_labels:,} labels name no document of collection "
                f"{summary.name}. Check their ids.",
                err=True,
            )
        elif summary.documents and not summary.classes:
            click.echo(
                f"Note: nothing in collection {summary.name} has a label. Give a few examples "
                "in a `label` field, with --field label=NAME, or with --labels FILE.",
                err=True,
            )
