"""`streamssl evaluate`: does the graph suit this task, and how many labels does it need?"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from streamssl.cli.options import configurable
from streamssl.cli.output import Output
from streamssl.cli.progress import progress
from streamssl.cli.reading import FILE, Reader, labels_option
from streamssl.inputs.settings import FileSettings
from streamssl.settings import Settings

if TYPE_CHECKING:
    from streamssl.engine.evaluation import Evaluation, Report, Trial

CURVE = (1, 2, 5, 10, 20)
POSITIVE = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.argument("file", type=FILE)
@labels_option
@click.option(
    "--per-class", type=POSITIVE, default=5, metavar="N", help="Labels kept of each class."
)
@click.option("--draws", type=POSITIVE, default=3, metavar="N", help="Random choices of them.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="Tables, or one JSON line for each collection.",
)
@configurable(reading=FileSettings, settings=Settings)
def command(
    file: str,
    labels: str | None,
    per_class: int,
    draws: int,
    output_format: str,
    reading: FileSettings,
    settings: Settings,
    collections: dict[str, Settings],
) -> None:
    """Hide most of FILE's labels and report how well they are recovered.

    It prints accuracy and macro-F1, each class's scores, the commonest mistakes, and a curve over
    the number of labels. A supervised classifier that learns from the same labels stands beside
    them. Documents with no label join the graph but are not scored.

    \b
    streamssl evaluate labelled.jsonl
    streamssl evaluate tickets.csv --field text=Body --field label=Team --per-class 10
    """
    from streamssl.engine.evaluation import Evaluation

    evaluations: dict[str, Evaluation] = {}
    with Reader(file, labels, reading, number_rows=True) as reader:
        for batch in reader.batches("Reading"):
            for name in dict.fromkeys(message.collection for message in batch):
                if name not in evaluations:
                    evaluations[name] = Evaluation(name, collections.get(name, settings))
                places = [place for place, one in enumerate(batch) if one.collection == name]
                refused = evaluations[name].add([batch[place] for place in places])
                reader.refuse((places[index], cause) for index, cause in refused)
        if not evaluations:
            raise click.ClickException(f"{file} has no documents to evaluate.")
        for evaluation in evaluations.values():
            evaluation.prepare()
        for evaluation in evaluations.values():
            report = _measure(evaluation, per_class, draws)
            if output_format == "json":
                Output("json").write([report])
            else:
                _show(report)


def _measure(evaluation: "Evaluation", per_class: int, draws: int) -> "Report":
    budgets = evaluation.budgets([*CURVE, per_class])
    trials: dict[int, list[Trial]] = {}
    with progress(f"Evaluating {evaluation.name}") as update:
        for budget in budgets:
            update(len(trials), len(budgets), f"{budget} labels a class")
            trials[budget] = [evaluation.trial(budget, draw) for draw in range(draws)]
    return evaluation.report(trials, evaluation.budgets([per_class])[0])


def _show(report: "Report") -> None:
    result = report.result
    ours, theirs = result.streamssl, result.supervised
    click.echo(
        f"Collection {report.collection}: {report.documents:,} documents, "
        f"{report.labelled:,} of them labelled.\n"
        f"With {result.labels:,} labels (up to {result.per_class} a class), "
        f"mean of {report.draws} draws:\n"
    )
    _table(
        ["", "Accuracy", "Macro-F1"],
        [
            [name, f"{score.accuracy:.1%} ± {100 * score.accuracy_deviation:.1f}", score.macro_f1]
            for name, score in [("streamssl", ours), ("Supervised", theirs)]
        ],
    )
    _table(
        ["Class", "Documents", "Precision", "Recall", "F1"],
        [[one.name, one.documents, one.precision, one.recall, one.f1] for one in report.classes],
    )
    if report.confusions:
        _table(
            ["Most confused", "Share of the class"],
            [[f"{one.truth} -> {one.guess or '(none)'}", one.share] for one in report.confusions],
        )
    _table(
        ["Labels a class", "Labels", "Accuracy", "Macro-F1", "Supervised accuracy"],
        [
            [
                p.per_class,
                p.labels,
                p.streamssl.accuracy,
                p.streamssl.macro_f1,
                p.supervised.accuracy,
            ]
            for p in report.curve
        ],
    )


def _table(header: list[str], rows: Iterable[Sequence[str | int | float]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(name, justify="right") for name in header[1:])
    table = Table(header[0], *columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_cell, row))
    console = Console(markup=False, highlight=False, emoji=False, width=200)
    with console.capture() as text:
        console.print(table)
    click.echo(text.get())  # unlike rich, it copes with an ASCII locale


def _cell(value: str | int | float) -> str:
    if isinstance(value, str):
        return value if value.isprintable() else repr(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:.1%}"
