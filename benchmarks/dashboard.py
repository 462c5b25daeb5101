"""How fast the dashboard answers, and what it costs ingestion, through real Kafka and Redis.

    python -m benchmarks.dashboard

views:     each request of each view, on an idle daemon that holds --documents posts of reddit.
           Rounds are far enough apart that no answer comes from the daemon's cache.
ingestion: the rate while the graph grows from that size to twice it, with and without the
           overview open in Chromium on the same machine. The later posts are halves of the first.
The exit status is 1 if a view takes over 300 ms, or the open dashboard costs 5% or more.
"""

import argparse
import random
import time
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from statistics import median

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


def ingestion_rate(folder, connections, size, name, watched):
    """Reads the documents topic from its start, under a prefix of its own."""
    (folder / name).mkdir()
    redis = connections.redis_client()
    redis.flushall()

    def reaches(keys):
        wait_until(lambda: redis.dbsize() >= keys, timeout=1800, interval=0.02)
        return time.perf_counter()

    own, topic = structs.replace(connections, prefix=name), connections.topic("documents")
    with (
        running_daemon(own, folder / name, "--topic", topic) as url,
        open_dashboard(url) if watched else nullcontext(),
    ):
        start = reaches(size)
        return size / (reaches(2 * size) - start)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3, help="of requests to every view")
    parser.add_argument("--pairs", type=int, default=3, help="of runs, open and closed; may be 0")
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
        rates = {False: [], True: []}
        for run in range(2 * options.pairs):
            watched = run % 4 in (1, 2)  # closed, open, open, closed: a drift cancels out
            rate = ingestion_rate(folder, connections, len(messages), f"run{run}", watched)
            rates[watched].append(rate)
            print(f"dashboard {'open' if watched else 'closed':7}{rate:8,.0f} posts/s", flush=True)
        if options.pairs:
            cost = 1 - median(rates[True]) / median(rates[False])
            print(f"an open dashboard costs ingestion {cost:.1%}")
            passed &= cost < COST_LIMIT
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
