"""`streamssl status`: the daemon's health, for people or for programs."""

import time
from collections.abc import Iterator
from datetime import timedelta

import click
import msgspec

from streamssl.cli.options import configurable
from streamssl.results import Summary
from streamssl.service.logs import printable
from streamssl.service.web.remote import Remote, RemoteSettings
from streamssl.service.web.status import Status

CLASSES_SHOWN = 12


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print every figure, as one JSON object.")
@configurable(remote=RemoteSettings)
def command(as_json: bool, remote: RemoteSettings) -> None:
    """Show whether the daemon is healthy and keeping up, and what each collection holds.

    It covers every worker of a group. The exit status is 1 unless all are ready.

    \b
    streamssl status
    streamssl status --url http://labeller:8765 --json | jq .lag
    """
    status = Remote(remote).status()
    if as_json:
        click.echo(msgspec.json.encode(status))
    else:
        for line in _group(remote.url, status):
            click.echo(printable(line))
    workers = [status, *(peer.status for peer in status.peers)]
    if any(worker is None or worker.unhealthy or worker.unready for worker in workers):
        raise SystemExit(1)


def _group(url: str, status: Status) -> Iterator[str]:
    yield from _worker(url, status)
    for peer in status.peers:
        yield ""
        yield from _worker(peer.url, peer.status) if peer.status else [f"{peer.url}: {peer.error}"]


def _worker(url: str, status: Status) -> Iterator[str]:
    state = "stuck" if status.unhealthy else "not ready" if status.unready else "ready"
    uptime = timedelta(seconds=max(0, round(time.time() - status.started_at)))
    yield f"{url}: {state} (streamssl {status.version}, up {uptime})"
    for reason in dict.fromkeys([*status.unhealthy, *status.unready]):
        yield _row("because", reason)
    yield _row("messages", f"{status.messages:,}, now {status.messages_per_second:,.0f} a second")
    yield _row("lag", "unknown" if status.lag is None else f"{status.lag:,} messages")
    if status.latency_p50 is not None and status.latency_p99 is not None:
        p50, p99 = 1000 * status.latency_p50, 1000 * status.latency_p99
        yield _row("to Redis", f"p50 {p50:,.0f} ms, p99 {p99:,.0f} ms")
    latest = "".join(f", the latest: {letter.cause}" for letter in status.recent_dead_letters[:1])
    yield _row("dead letters", f"{status.dead_letters:,}{latest}")
    for notice in status.notices:
        yield _row("notice", notice)
    for summary in status.collections or ():
        yield ""
        yield from _collection(summary)


def _collection(summary: Summary) -> Iterator[str]:
    yield f"Collection {summary.name} ({summary.method})"
    yield _row("documents", f"{summary.documents:,}, of which {summary.unlabelled:,} have no label")
    yield _row("given labels", f"{sum(summary.given.values()):,}")
    classes = sorted(summary.classes.items(), key=lambda item: -item[1])
    shown = [f"{name} {count:,}" for name, count in classes[:CLASSES_SHOWN]]
    if rest := classes[CLASSES_SHOWN:]:
        shown.append(f"and {len(rest):,} more")
    yield _row("classes", ", ".join(shown) or "none yet")
    yield _row(
        "waiting",
        f"{summary.waiting_labels:,} labels and {summary.waiting_links:,} links or replies "
        "whose document has not arrived",
    )
    if summary.live_accuracy is not None:
        checked = f"{summary.checked_guesses:,} guesses that a label later checked"
        yield _row("live accuracy", f"{summary.live_accuracy:.0%} of {checked}")


def _row(name: str, value: str) -> str:
    return f"  {name:<15}{value}"
