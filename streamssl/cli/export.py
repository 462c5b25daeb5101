"""`streamssl export`: a collection's results or given labels, from the running daemon."""

from itertools import islice

import click

from streamssl.cli.options import configurable
from streamssl.cli.output import Output, format_option
from streamssl.cli.progress import progress
from streamssl.messages import BATCH_SIZE
from streamssl.results import Result
from streamssl.service.web.remote import Remote, RemoteCollection
from streamssl.service.web.replies import GivenLabel


@click.command()
@click.option("--labels", is_flag=True, help="Write the given labels alone.")
@format_option
@configurable(remote=RemoteCollection)
def command(labels: bool, output_format: str, remote: RemoteCollection) -> None:
    """Write every result of a collection, from all workers of the running daemon or demo.

    With --labels it writes the given labels in the form that `send --labels` takes, so that work
    done in the demo carries over to production.

    \b
    streamssl export --format csv > results.csv
    streamssl export --labels > labels.jsonl
    streamssl send --labels labels.jsonl --broker kafka:9092
    """
    export = export_labels if labels else export_results
    export(remote, output_format)


def export_results(remote: RemoteCollection, output_format: str) -> None:
    results = Remote(remote).stream(remote.path("export"), Result)
    output, written = Output(output_format), 0
    with progress("Exporting") as update:
        while batch := list(islice(results, BATCH_SIZE)):
            output.write(batch)
            written += len(batch)
            update(written, None, f"{written:,} results")
    output.write([])


def export_labels(remote: RemoteCollection, output_format: str) -> None:
    labels = list(Remote(remote).stream(remote.path("labels"), GivenLabel))
    Output(output_format, GivenLabel.__struct_fields__).write(labels)
    if output_format == "csv" and (cleared := sum(row.label is None for row in labels)):
        click.echo(
            f'Note: {cleared:,} of these say "no label", but `send` skips an empty cell. '
            "Use --format json to carry them over.",
            err=True,
        )
