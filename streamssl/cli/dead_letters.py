"""`streamssl dead-letters`: what the daemon refused, and why."""

import click
from msgspec import structs

from streamssl.cli.options import configurable
from streamssl.cli.output import Output, format_option
from streamssl.service.connections import Connections

VALUE_SHOWN = 200


@click.command()
@click.option(
    "--last", type=click.IntRange(min=1), default=100, metavar="N", help="How many.  [default: 100]"
)
@click.option("--full", is_flag=True, help=f"Print values beyond {VALUE_SHOWN} characters too.")
@format_option
@configurable(connections=Connections)
def command(last: int, full: bool, output_format: str, connections: Connections) -> None:
    """List the latest refused messages, oldest first, each with its cause and its place.

    They are read from Kafka, so the daemon need not be running.

    \b
    streamssl dead-letters
    streamssl dead-letters --last 5000 --full --format csv > refused.csv
    """
    from streamssl.service.client.dead_letters import Refusal, latest_refusals

    refusals = latest_refusals(connections, last)
    for index, refusal in enumerate(refusals):
        if not full and refusal.value and len(refusal.value) > VALUE_SHOWN:
            refusals[index] = structs.replace(refusal, value=refusal.value[:VALUE_SHOWN] + "…")
    Output(output_format, Refusal.__struct_fields__).write(refusals)
    if not refusals:
        click.echo(f"There is nothing in {connections.topic('dead-letters')}.", err=True)
    elif len(refusals) == last:
        click.echo(f"These are the last {last:,}. Raise --last for older ones.", err=True)
