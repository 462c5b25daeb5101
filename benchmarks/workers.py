"""Groups of one, two and four workers: their accuracy, or each one's CPU time and memory.

    python -m benchmarks.workers reddit
    python -m benchmarks.workers 20ng --budget 5
    python -m benchmarks.workers reddit --cost 120000 480000

One worker is a lone daemon. Everything is read once all have solved their graphs and gone quiet.
The first draw of labels comes inside the stream; label messages then swap in each of the others.
CPU time and memory are the growth from the ready, empty process, averaged over the workers.
"""

import time
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from msgspec import structs

from benchmarks import daemon_rig as rig
from benchmarks import tasks
from streamssl import Client
from tests.daemon.daemons import DaemonProcess
from tests.daemon.test_group import share_evenly

COUNTS = (1, 2, 4)
SOLVE_INTERVAL = 20
IDLE_PERCENT = 5
FLAGS = [f"--solve-interval={SOLVE_INTERVAL}", "--session-timeout=20"]


def usage(workers):
    """The mean CPU seconds and resident megabytes."""
    processes = [psutil.Process(worker.process.pid) for worker in workers]
    return np.mean([(sum(p.cpu_times()[:2]), p.memory_info().rss / 1e6) for p in processes], 0)


def wait_for_quiet(workers):
    """Until no worker has computed for longer than a due solve could wait."""
    processes = [psutil.Process(worker.process.pid) for worker in workers]
    idle_seconds = 0
    while idle_seconds < SOLVE_INTERVAL + 4:
        shares = [process.cpu_percent() for process in processes]
        idle_seconds = idle_seconds + 2 if max(shares) < IDLE_PERCENT else 0
        time.sleep(2)
    for worker in workers:
        rig.wait_for_rest(worker.url)


@contextmanager
def group(count, path, messages, connections):
    """Yields quiet workers that have read the stream, and their usage before it."""
    connections.redis_client().flushall()
    flags = [*FLAGS, *["--scale-out"] * (count > 1)]
    with ExitStack() as stack:
        workers, folder = [], Path(stack.enter_context(TemporaryDirectory()))
        for number in range(count):
            workers.append(DaemonProcess(connections, folder / str(number), *flags))
            stack.callback(workers[-1].kill)
        if count > 1:
            share_evenly(*workers)
        workers[0].ready()
        empty = usage(workers)
        assert rig.start_sending(path, connections).wait() == 0
        rig.wait_for_results(connections, messages)
        wait_for_quiet(workers)
        yield workers, empty


def print_accuracy(options, folder, servers):
    messages, truth, known = rig.stream(options.set, options.budget, options.limit)
    path = rig.write(folder / "stream.jsonl", messages)
    draws = [tasks.labelled(truth, options.budget, draw) for draw in range(options.draws)]
    print(f"{options.set}: {len(messages):,} posts, {len(known)} labels")
    print("workers  accuracy  each draw")
    for count in COUNTS:
        connections, accuracies = structs.replace(servers, prefix=f"group-of-{count}"), []
        with (
            group(count, path, messages, connections) as (workers, _),
            Client(**structs.asdict(connections)) as client,
        ):
            for before, known in pairwise([draws[0], *draws]):
                if known != before:
                    client.send({"id": messages[i]["id"], "label": truth[i]} for i in known)
                    client.send({"id": messages[i]["id"], "label": None} for i in before - known)
                    wait_for_quiet(workers)
                guesses = rig.labels_from_redis_cli(connections, messages)
                accuracies.append(tasks.score(truth, guesses, known)[0])
        print(f"{count:7}{np.mean(accuracies):9.1f}% ", np.round(accuracies, 1), flush=True)


def print_costs(options, folder, servers):
    posts, truth, known = rig.stream(options.set, options.budget, options.limit)
    print("documents  workers  CPU s/worker  MB/worker")
    for size in options.cost:
        texts = tasks.stretched([post["text"] for post in posts], truth, size)
        messages = [
            {"id": f"d{i}", "text": text, "label": label if i in known else None}
            for i, (text, label) in enumerate(texts)
        ]
        path = rig.write(folder / "stream.jsonl", messages)
        for count in COUNTS:
            connections = structs.replace(servers, prefix=f"{size}-in-{count}")
            with group(count, path, messages, connections) as (workers, empty):
                cpu, memory = usage(workers) - empty
            print(f"{size:9,}{count:9}{cpu:14.1f}{memory:11,.0f}", flush=True)


def main():
    parser = rig.stream_parser(__doc__)
    parser.add_argument("--draws", type=int, default=len(tasks.DRAWS), help="of labels")
    parser.add_argument(
        "--cost", type=int, nargs="+", metavar="N", help="stretch the set to each of these sizes"
    )
    options = parser.parse_args()
    with rig.servers() as (folder, servers):
        (print_costs if options.cost else print_accuracy)(options, folder, servers)


if __name__ == "__main__":
    main()
