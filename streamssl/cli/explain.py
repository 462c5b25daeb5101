"""`streamssl explain`: why a document has its label."""

from collections.abc import Iterator

import click
import msgspec

from streamssl.cli.options import configurable
from streamssl.service.logs import printable
from streamssl.service.web.remote import Remote, RemoteCollection
from streamssl.service.web.replies import Card, Explanation

WIDTH = 100
NEIGHBOURS_SHOWN = 8


@click.command()
@click.argument("id")
@click.option("--json", "as_json", is_flag=True, help="Print all of it, as one JSON object.")
@configurable(remote=RemoteCollection)
def command(id: str, as_json: bool, remote: RemoteCollection) -> None:
    """Show why the document ID has its label.

    It prints the scores, the labelled examples that weigh most on the document with the path to
    each, the words behind its prior, and its neighbours. The daemon or the demo must be running.

    \b
    streamssl explain p7
    streamssl explain https://example.com/post --collection pages --json
    """
    explanation = Remote(remote).fetch(remote.path("document", id=id), Explanation)
    if as_json:
        click.echo(msgspec.json.encode(explanation))
    else:
        for line in describe(explanation):
            click.echo(printable(line))


def describe(explanation: Explanation) -> Iterator[str]:
    result = explanation.document.result
    yield {
        "given": f"{result.id} is {result.label}, as given",
        "inferred": f"{result.id} is {result.label}, with {result.confidence:.0%} confidence",
        "none": f"{result.id} has no label",
    }[result.source]
    yield with_text("  ", explanation.document)
    if result.scores:
        yield from heading("Scores")
        yield from (f"  {score:4.0%}  {label}" for label, score in result.scores.items())
    yield from heading("Labelled examples, by their share of the label mass that reaches it")
    for example in explanation.examples:
        yield row(example.share, example.document)
        between = " > ".join(step.result.id for step in example.path)
        yield f"        by way of {between}" if between else "        a direct neighbour"
    if not explanation.examples:
        yield "  none within reach"
    if explanation.words:
        yield from heading("Words behind its prior")
        yield "  " + ", ".join(word for word, _ in explanation.words)
    if explanation.neighbours:
        yield from heading("Closest neighbours, by their share of its edge weight")
        for neighbour in explanation.neighbours[:NEIGHBOURS_SHOWN]:
            yield row(neighbour.share, neighbour.document)


def heading(text: str) -> tuple[str, str]:
    return "", text


def row(share: float, card: Card) -> str:
    return with_text(
        f"  {share:4.0%}  {card.result.id} ({card.result.label or 'no label'})  ", card
    )


def with_text(start: str, card: Card) -> str:
    """Ends a line with as much of a document's text as fits."""
    text, room = " ".join((card.title or card.text).split()), max(20, WIDTH - len(start))
    return (start + (text if len(text) <= room else text[: room - 1] + "…")).rstrip()
