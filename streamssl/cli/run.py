"""`streamssl run`: the daemon."""

import click

from streamssl.cli.options import configurable
from streamssl.inputs.settings import InputSettings
from streamssl.service.config import DaemonSettings
from streamssl.service.connections import Connections
from streamssl.service.errors import FatalError
from streamssl.service.logs import LogSettings, configure_logs
from streamssl.service.web.settings import WebSettings
from streamssl.settings import Settings


@click.command()
@configurable(
    connections=Connections,
    own=DaemonSettings,
    web=WebSettings,
    reading=InputSettings,
    settings=Settings,
    logs=LogSettings,
)
def command(
    connections: Connections,
    own: DaemonSettings,
    web: WebSettings,
    reading: InputSettings,
    settings: Settings,
    collections: dict[str, Settings],
    logs: LogSettings,
) -> None:
    """Run the daemon: documents and labels from Kafka, results in Redis.

    It creates its topics where it may, waits for a server that is down, and resumes where it
    stopped. Ctrl-C or SIGTERM ends it cleanly.

    \b
    streamssl run --broker kafka:9092 --redis redis://redis:6379 --data-dir /var/lib/streamssl
    streamssl run --topic forum.posts --field text=body     read a topic of your own too
    streamssl run --scale-out --data-dir worker-2           one of several workers
    """
    import asyncio
    import signal
    import sys

    from streamssl.service.daemon import Daemon
    from streamssl.service.heap import share_one_heap
    from streamssl.service.serve import serve

    configure_logs(logs)
    # The writer gives up the GIL many times a batch, and must get it back quickly from a solve.
    sys.setswitchinterval(0.001)
    share_one_heap()
    daemon = Daemon(own, connections, settings, collections, reading.parser())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: daemon.stop())
    try:
        asyncio.run(serve(daemon, web))
    except FatalError as error:
        raise click.ClickException(str(error)) from error
