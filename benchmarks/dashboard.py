"""How fast the dashboard answers, and what it costs ingestion, through real Kafka and Redis.

    python -m benchmarks.dashboard

views:     each request of each view, on an idle daemon that holds --documents posts of reddit.
           Rounds are far enough apart that no answer comes from the daemon's cache.
ingestion: the rate while the graph grows from that size to twice it, with and without the
           overview open in Chromium on the same machine. The later posts are halves of the first.
           Runs differ widely, so the cost is the mean over pairs of runs, with its standard error.
The exit status is 1 if a view takes over 300 ms, or the open dashboard costs 5% or more.
"""

import argparse
import random
import time
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from statistics import fmean, median, stdev

import psutil
from msgspec import structs

from benchmarks import daemon_rig as rig
from streamssl.service.web.cache import LONGEST_SECONDS
from tests.client.helpers import running_daemon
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


def ingestion_rate(folder, connections, size, name, watched):
    """Reads the documents topic from its start, under a prefix of its own. Returns the posts a
    second, and the share of a core that the browser takes meanwhile."""
    (folder / name).mkdir()
    redis = connections.redis_client()
    redis.flushall()

    def reaches(keys):
        wait_until(lambda: redis.dbsize() >= keys, timeout=1800, interval=0.02)
        return time.perf_counter(), browser_seconds()

    own, topic = structs.replace(connections, prefix=name), connections.topic("documents")
    with (
        running_daemon(own, folder / name, "--topic", topic) as url,
        open_dashboard(url) if watched else nullcontext(),
    ):
        (start, before), (end, after) = reaches(size), reaches(2 * size)
    return size / (end - start), (after - before) / (end - start)


def ingestion_cost(folder, connections, size, pairs):
    """Returns the share by which an open dashboard lowers the rate."""
    costs, shares = [], []
    print("posts/s closed     open")
    for pair in range(pairs):
        order = (False, True) if pair % 2 else (True, False)  # so that a drift cancels out
        runs = {
            watched: ingestion_rate(folder, connections, size, f"run{pair}{watched}", watched)
            for watched in order
        }
        (closed, _), (opened, share) = runs[False], runs[True]
        costs.append(2 * (closed - opened) / (closed + opened))
        shares.append(share)
        print(f"{closed:14,.0f}{opened:9,.0f}", flush=True)
    error = stdev(costs) / pairs**0.5
    print(f"an open dashboard costs ingestion {fmean(costs):.1%} ± {error:.1%}")
    print(f"the browser takes {fmean(shares):.1%} of a core")
    return fmean(costs)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3, help="of requests to every view")
    parser.add_argument("--pairs", type=int, default=12, help="of runs, open and closed; may be 0")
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
        if options.pairs > 1:
            passed &= ingestion_cost(folder, connections, len(messages), options.pairs) < COST_LIMIT
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
