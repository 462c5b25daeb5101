"""The `streamssl` command. Each subcommand is the `command` of a module here, imported on use."""

import gc
from importlib import import_module
from typing import Any

import click

from streamssl.messages import RefusedError

# The summaries stand here so that --help has nothing to import.
COMMANDS = {
    "demo": "Try the daemon on an embedded broker and Redis.",
    "label": "Label a file, with no servers.",
    "evaluate": "Measure how well a labelled file's labels are recovered.",
    "run": "Run the daemon: Kafka in, labels in Redis.",
    "send": "Send a file's documents and labels to Kafka.",
    "get": "Look results up in Redis.",
    "explain": "Show why a document has its label.",
    "predict": "Label a text without adding it.",
    "export": "Write a collection's results or given labels.",
    "status": "Show the daemon's health and collections.",
    "dead-letters": "List refused messages and their causes.",
    "backup": "Copy the daemon's store, even while it runs.",
}


def load(name: str) -> click.Command:
    command: click.Command = import_module(f"{__name__}.{name.replace('-', '_')}").command
    return command


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load(cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        """Show what the user can put right as one line, not as a traceback."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except (RefusedError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="streamssl")
def main() -> None:
    """Label a stream of documents from a handful of examples.

    \b
    streamssl demo               watch it work on a bundled sample
    streamssl label posts.csv    label a file that has a few labels in it
    streamssl COMMAND --help     a command's options and examples
    """
    # Messages and results hold no cycles, so collecting often only costs time.
    gc.set_threshold(50_000)
