"""How fast the dashboard answers, and what it costs ingestion, through real Kafka and Redis.

    python -m benchmarks.dashboard

views:     each request of each view, on an idle daemon that holds --documents posts of reddit.
           Rounds are far enough apart that no answer comes from the daemon's cache.
ingestion: two daemons grow from that size to twice it, side by side, so that the machine's drift
           falls on both. One has its overview open in Chromium. The cost is what that daemon loses
           against the other, plus the browser's share of the cores, which both lose. The later
           posts are halves of the first.
The exit status is 1 if a view takes over 300 ms, or the open dashboard costs 5% or more.
"""

import argparse
import random
import time
from collections import defaultdict
from contextlib import contextmanager
from statistics import median
from urllib.parse import urlsplit

import numpy as np
import psutil
from msgspec import structs

from benchmarks import daemon_rig as rig
from streamssl.service.web.cache import LONGEST_SECONDS
from tests.client.helpers import readiness, running_daemon
from tests.servers import wait_until
from tests.web.helpers import call, chromium

VIEW_LIMIT_MS = 300
COST_LIMIT = 0.05
DOCUMENTS_A_ROUND = 10


def requests(messages, label, draw):
    """The name, path and body of each request of one round."""
    base = "/api/collections/default"
    yield "status", "/api/status", None
    yield "overview", f"{base}/overview", None
    yield "map", f"{base}/map", None
    yield "browse", f"{base}/documents", None
    yield "browse a class", f"{base}/documents?label={label}&order=doubtful&offset=2000", None
    yield "worth labelling", f"{base}/review?kind=suggested&limit=8", None
    yield "labels that look wrong", f"{base}/review?kind=suspect&limit=8", None
    for message in draw.sample(messages, DOCUMENTS_A_ROUND):
        yield "document and why", f"{base}/document?id={message['id']}", None
        yield "predict", "/predict", {"text": message["text"] + " again"}


def time_views(folder, connections, messages, label, rounds):
    """Returns each view's times in milliseconds."""
    times, draw = defaultdict(list), random.Random(0)
    assert rig.start_sending(rig.write(folder / "first.jsonl", messages), connections).wait() == 0
    with running_daemon(connections, folder) as url:
        rig.wait_for_results(connections, messages)
        rig.wait_for_rest(url)
        for _ in range(rounds):
            time.sleep(LONGEST_SECONDS)
            for name, path, body in requests(messages, label, draw):
                start = time.perf_counter()
                reply = call(url, path, "POST" if body else "GET", body)
                times[name].append(1000 * (time.perf_counter() - start))
                assert reply.status == 200, reply.text
    return times


@contextmanager
def open_dashboard(url):
    with chromium() as browser:
        page = browser.new_page()
        page.goto(url)
        yield
        assert page.locator(".map circle").count() > 0


def browser_seconds():
    """The CPU time of the Chromium that this process has started."""
    children = psutil.Process().children(recursive=True)
    return sum(sum(child.cpu_times()[:2]) for child in children if "chrom" in child.name())


@contextmanager
def reader(folder, connections, name, database):
    """Yields the address and the Redis of a new daemon that reads the documents topic."""
    (folder / name).mkdir()
    redis = urlsplit(connections.redis)._replace(path=f"/{database}").geturl()
    own, topic = (
        structs.replace(connections, prefix=name, redis=redis),
        connections.topic("documents"),
    )
    with running_daemon(own, folder / name, "--topic", topic, ready=False) as url:
        yield url, own.redis_client()


def race(folder, connections, size, run):
    """Returns the rates of the unwatched and the watched daemon, and the browser's share."""
    connections.redis_client().flushall()
    with (
        reader(folder, connections, f"first{run}", 0) as first,
        reader(folder, connections, f"second{run}", 1) as second,
    ):
        (_, closed), (url, opened) = (first, second) if run % 2 else (second, first)

        def when(condition):
            wait_until(lambda: condition(closed.dbsize(), opened.dbsize()), 1800, interval=0.02)
            counts = closed.dbsize(), opened.dbsize(), browser_seconds() / psutil.cpu_count()
            return time.perf_counter(), np.array(counts)

        wait_until(lambda: readiness(url)[0] == 200, 200)
        with open_dashboard(url):
            start, before = when(lambda *keys: min(keys) >= size)
            end, after = when(lambda *keys: max(keys) >= 2 * size)
    return (after - before) / (end - start)


def ingestion_cost(folder, connections, size, runs):
    """Returns the share by which an open dashboard lowers the rate."""
    costs = []
    print("posts/s closed     open  browser")
    for run in range(runs):
        closed, opened, browser = race(folder, connections, size, run)
        costs.append((2 * (closed - opened) / (closed + opened), browser))
        print(f"{closed:14,.0f}{opened:9,.0f}{browser:9.1%}", flush=True)
    (daemon, browser), totals = np.mean(costs, axis=0), np.sum(costs, axis=1)
    error = totals.std(ddof=1) / runs**0.5
    print(
        f"an open dashboard costs ingestion {totals.mean():.1%}, with a standard error of "
        f"{error:.1%}: {daemon:.1%} in the daemon, {browser:.1%} for the browser"
    )
    return totals.mean()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3, help="of requests to every view")
    parser.add_argument("--runs", type=int, default=8, help="of the two daemons; may be 0")
    options = parser.parse_args()
    messages, truth, _ = rig.stream("reddit", "sample", options.documents)

    with rig.servers() as (folder, connections):
        times = time_views(folder, connections, messages, truth[0], options.rounds)
        print(f"{len(messages):,} documents{'median ms':>18}{'worst ms':>10}")
        for name, values in times.items():
            print(f"{name:25}{median(values):10.0f}{max(values):10.0f}", flush=True)
        passed = max(map(max, times.values())) <= VIEW_LIMIT_MS

        halves = [{"id": f"h{m['id']}", "text": m["text"][: len(m["text"]) // 2]} for m in messages]
        assert rig.start_sending(rig.write(folder / "more.jsonl", halves), connections).wait() == 0
        if options.runs > 1:
            passed &= ingestion_cost(folder, connections, len(messages), options.runs) < COST_LIMIT
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
