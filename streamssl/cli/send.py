"""`streamssl send`: a file's messages to their topics."""

import click

from streamssl.cli.options import configurable
from streamssl.cli.reading import FILE, Reader, labels_option
from streamssl.inputs.settings import FileSettings
from streamssl.service.connections import Connections


@click.command()
@click.argument("file", type=FILE, required=False)
@labels_option
@configurable(reading=FileSettings, connections=Connections)
def command(
    file: str | None, labels: str | None, reading: FileSettings, connections: Connections
) -> None:
    """Send the documents and label messages of FILE to Kafka, for the daemon to label.

    FILE is JSON Lines or CSV, plain or gzipped, or - for standard input. Each row needs an `id`
    or a `url`. Sending a file twice changes nothing. A bad line is reported, the rest are sent,
    and the exit status is 1.

    \b
    streamssl send posts.jsonl --broker kafka:9092
    streamssl send tickets.csv --field id=Number --field text=Body --collection tickets
    streamssl send --labels corrections.csv
    """
    if not (file or labels):
        raise click.UsageError("Give a FILE, or --labels FILE, or both.")
    from streamssl.service.client.sender import Sender

    with Reader(file, labels, reading) as reader:
        sender = Sender(connections)
        try:
            for message in reader.messages("Sending"):
                sender.send(message)
        finally:
            sender.flush()
        click.echo(f"Sent {reader.read:,} messages to {connections.broker}.", err=True)
