"""`streamssl predict`: labels for documents that are not added to the collection."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import click
import msgspec

from streamssl.cli.options import configurable
from streamssl.cli.output import Output, format_option
from streamssl.cli.reading import FILE, Reader
from streamssl.inputs.parse import Parser
from streamssl.inputs.serialize import to_record
from streamssl.inputs.settings import FileSettings
from streamssl.inputs.values import MAX_MESSAGE_BYTES
from streamssl.messages import Document, Message
from streamssl.results import Result
from streamssl.service.web.remote import Remote, RemoteSettings
from streamssl.service.web.replies import MOST_PREDICTIONS


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@click.option("--file", type=FILE, help="Label every document of this file, or - for stdin.")
@format_option
@configurable(remote=RemoteSettings, reading=FileSettings)
def command(
    texts: tuple[str, ...],
    file: str | None,
    output_format: str,
    remote: RemoteSettings,
    reading: FileSettings,
) -> None:
    """Ask the running daemon or demo for the label of each TEXT. Nothing is stored or published.

    \b
    streamssl predict "Which eyepiece is best for Saturn?"
    streamssl predict --file drafts.csv --field text=Body --format csv
    """
    if bool(texts) == bool(file):
        raise click.UsageError("Give either TEXT or --file FILE.")
    daemon, output = Remote(remote), Output(output_format)

    def predict(messages: Iterable[Message | None]) -> None:
        for records in requests([m for m in messages if isinstance(m, Document)]):
            output.write(daemon.fetch("/predict", list[Result], records))

    for text in filter(os.path.isfile, texts):
        click.echo(f"Note: labelling the name {text!r}. For its contents, use --file.", err=True)
    plain = Parser(collection=reading.collection)
    predict(plain.record({"id": n, "text": text}, received=0) for n, text in enumerate(texts, 1))
    if file:
        with Reader(file, None, reading, number_rows=True) as reader:
            for batch in reader.batches("Predicting"):
                predict(batch)
            output.write([])


def requests(documents: list[Document]) -> Iterator[list[dict[str, Any]]]:
    """Splits the documents into lists that one request can carry."""
    records: list[dict[str, Any]] = []
    size = 0
    for document in documents:
        # The daemon has a default collection of its own.
        record = to_record(document) | {"collection": document.collection}
        length = len(msgspec.json.encode(record)) + 2
        if records and (size + length > MAX_MESSAGE_BYTES or len(records) == MOST_PREDICTIONS):
            yield records
            records, size = [], 0
        records.append(record)
        size += length
    if records:
        yield records
