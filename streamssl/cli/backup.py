"""`streamssl backup`: a copy of the data folder."""

from pathlib import Path

import click

from streamssl.cli.options import configurable
from streamssl.service.config import FolderSettings


@click.command()
@click.argument("target", type=click.Path(file_okay=False, path_type=Path))
@configurable(source=FolderSettings)
def command(target: Path, source: FolderSettings) -> None:
    """Copy the daemon's data folder to the new folder TARGET, even while it runs.

    To restore, start the daemon on the copy. It reads from Kafka whatever came after the backup.

    \b
    streamssl backup --data-dir /var/lib/streamssl /backups/monday
    streamssl run --data-dir /backups/monday
    """
    from streamssl.cli.progress import progress
    from streamssl.storage.folder import back_up

    with progress("Copying"):
        back_up(source.folder, target)
    click.echo(f"Copied {source.folder} to {target}", err=True)
