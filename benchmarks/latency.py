"""Time from produce to readable in Redis, for a steady stream into a large graph.

    python -m benchmarks.latency

Meanwhile a wrongly labelled document is corrected each second, and timed until one of its
neighbours has a higher score for the right class in Redis. Global solves and snapshots are set to
come more often than by default, so that the run includes some of each.
"""

import argparse
import json
import re
import time
from itertools import islice
from urllib.request import urlopen

import numpy as np
from confluent_kafka import Producer
from msgspec import structs

from benchmarks import daemon_rig as rig
from streamssl.service.client import Client
from streamssl.service.web.remote import Remote, RemoteCollection, RemoteSettings
from streamssl.service.web.replies import Explanation
from tests.client.helpers import running_daemon

TICK = 0.002  # between looks at Redis, so each time is up to this much too long
LOOKED_AT = 250  # the oldest that wait; looking at a whole backlog would slow the daemon down
INTERVALS = ["--solve-interval", "15", "--snapshot-interval", "15"]


def corrections(client, remote, messages, truth, count):
    """Wrongly labelled documents, as (id, right class, neighbours' ids)."""
    ids = [message["id"] for message in messages]
    results = client.get_many(ids[: 50 * count])
    wrong = [(r.id, right) for r, right in zip(results, truth, strict=False) if r.label != right]
    found = []
    for id, right in wrong[:count]:
        why = remote.fetch(RemoteCollection().path("document", id=id), Explanation)
        found.append((id, right, [neighbour.document.result.id for neighbour in why.neighbours]))
    return found


def scores(client, ids, label):
    return np.array([result.scores.get(label, 0) for result in client.get_many(ids)])


def measure(connections, client, messages, rate, fixes):
    """Returns the documents' seconds, and the labels': infinite where one took over a second."""
    producer = Producer(connections.producer_config())
    for topic in ("documents", "labels"):
        producer.list_topics(connections.topic(topic), timeout=30)
    waiting, documents, labels = {}, [], []
    sent, watched = 0, None
    start = time.perf_counter()
    while len(documents) < len(messages):
        # A message's clock starts when it is due, so a stall of this loop cannot hide a delay.
        while sent < len(messages) and (due := start + sent / rate) <= time.perf_counter():
            id = messages[sent]["id"]
            producer.produce(connections.topic("documents"), json.dumps(messages[sent]), id)
            waiting[id] = due
            sent += 1
        if len(labels) < min(len(fixes), sent // rate):
            id, label, neighbours = fixes[len(labels)]
            watched = neighbours, label, scores(client, neighbours, label), time.perf_counter()
            labels.append(np.inf)
            producer.produce(connections.topic("labels"), json.dumps({"label": label}), id)
        producer.poll(0)
        if watched:
            neighbours, label, before, since = watched
            if (scores(client, neighbours, label) > before).any():
                labels[-1], watched = time.perf_counter() - since, None
        results, now = client.get_many(islice(waiting, LOOKED_AT)), time.perf_counter()
        documents += [now - waiting.pop(result.id) for result in results if result]
        time.sleep(TICK)
    return np.array(documents), np.array(labels)


def background_work(url):
    """How many global solves and snapshots the daemon has finished."""
    with urlopen(f"{url}/metrics") as reply:
        snapshots = re.search(r"^streamssl_snapshots_total (\S+)", reply.read().decode(), re.M)
    (summary,) = Remote(RemoteSettings(url=url)).status().collections
    return np.array([summary.solves, float(snapshots[1])], int)


def percentiles(seconds):
    p50, p99, worst = 1000 * np.quantile(seconds, [0.5, 0.99, 1], method="inverted_cdf")
    return f"p50 {p50:.0f} ms, p99 {p99:.0f} ms, worst {worst:.0f} ms"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("set", nargs="?", default="reddit")
    parser.add_argument("--graph-size", type=int, default=100_000)
    parser.add_argument("--rate", type=int, default=500, help="documents a second")
    parser.add_argument("--seconds", type=int, default=38)
    options = parser.parse_args()
    size = options.graph_size
    messages, truth, _ = rig.stream(options.set, "sample", size + options.rate * options.seconds)
    with (
        rig.servers() as (folder, connections),
        running_daemon(connections, folder, *INTERVALS) as url,
    ):
        path = rig.write(folder / "graph.jsonl", messages[:size])
        assert rig.start_sending(path, connections).wait() == 0
        rig.wait_for_results(connections, messages[:size])
        rig.wait_for_rest(url)
        client = Client(**structs.asdict(connections))
        remote = Remote(RemoteSettings(url=url))
        fixes = corrections(client, remote, messages[:size], truth, options.seconds - 1)
        before = background_work(url)
        documents, labels = measure(connections, client, messages[size:], options.rate, fixes)
        solves, snapshots = background_work(url) - before
    print(
        f"{options.rate}/s on a graph of {size:,}, with {solves} solves and {snapshots} snapshots"
    )
    print(f"{len(documents):,} documents: {percentiles(documents)}")
    print(f"{len(labels)} labels: {percentiles(labels)}; {(labels <= 0.25).sum()} within 250 ms")


if __name__ == "__main__":
    main()
