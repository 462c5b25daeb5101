"""`streamssl get`: results from Redis."""

import reprlib

import click
from msgspec import structs

from streamssl.cli.options import configurable
from streamssl.cli.output import Output, format_option
from streamssl.messages import DEFAULT_COLLECTION
from streamssl.service.connections import Connections


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option(
    "--collection",
    default=DEFAULT_COLLECTION,
    envvar="STREAMSSL_COLLECTION",
    help="The documents' collection.",
)
@format_option
@configurable(connections=Connections)
def command(
    ids: tuple[str, ...], collection: str, output_format: str, connections: Connections
) -> None:
    """Print the result of each ID, as it stands in Redis.

    The exit status is 1 if one has no result.

    \b
    streamssl get p7 p8
    streamssl get 1042 --collection tickets --redis redis://cache:6379
    """
    from streamssl.service.client import Client

    with Client(collection=collection, **structs.asdict(connections)) as client:
        results = client.get_many(ids)
    Output(output_format).write(filter(None, results))
    if missing := [id for id, result in zip(ids, results, strict=True) if result is None]:
        raise click.ClickException(
            f"No result for {reprlib.repr(missing)[1:-1]} in collection {collection}. "
            "Check the id and --collection; `streamssl status` shows whether the daemon is behind."
        )
