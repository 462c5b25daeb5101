"""Accuracy, and each worker's CPU time and memory, in groups of one, two and four.

    python -m benchmarks.workers reddit
    python -m benchmarks.workers 20ng --budget 5

One worker is a lone daemon. CPU time and memory are the growth from the ready, empty process,
averaged over the workers. Labels are read once every worker has solved its graph and gone quiet.
The first draw of labels comes inside the stream; label messages then swap in each of the others.
"""

import time
from contextlib import ExitStack
from itertools import pairwise

import numpy as np
import psutil
from msgspec import structs

from benchmarks import daemon_rig as rig
from benchmarks import tasks
from streamssl import Client
from tests.daemon.daemons import DaemonProcess
from tests.daemon.test_group import share_evenly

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


def run(count, path, messages, truth, draws, connections):
    """Returns the accuracy with each draw of labels, and a worker's CPU seconds and megabytes."""
    connections = structs.replace(connections, prefix=f"group-of-{count}")
    connections.redis_client().flushall()
    flags = [*FLAGS, *["--scale-out"] * (count > 1)]
    with ExitStack() as stack:
        workers = []
        for number in range(count):
            workers.append(DaemonProcess(connections, path.parent / f"{count}-{number}", *flags))
            stack.callback(workers[-1].kill)
        if count > 1:
            share_evenly(*workers)
        workers[0].ready()
        empty = usage(workers)
        assert rig.start_sending(path, connections).wait() == 0
        rig.wait_for_results(connections, messages)
        cpu, _ = usage(workers) - empty
        wait_for_quiet(workers)
        _, memory = usage(workers) - empty

        def accuracy(known):
            return tasks.score(truth, rig.labels_from_redis_cli(connections, messages), known)[0]

        accuracies = [accuracy(draws[0])]
        with Client(**structs.asdict(connections)) as client:
            for before, known in pairwise(draws):
                client.send({"id": messages[i]["id"], "label": truth[i]} for i in known)
                client.send({"id": messages[i]["id"], "label": None} for i in before - known)
                wait_for_quiet(workers)
                accuracies.append(accuracy(known))
        return accuracies, cpu, memory


def main():
    parser = rig.stream_parser(__doc__)
    options = parser.parse_args()
    messages, truth, known = rig.stream(options.set, options.budget, options.limit)
    print(f"{options.set}: {len(messages):,} posts, {len(known)} labels")
    draws = [tasks.labelled(truth, options.budget, draw) for draw in tasks.DRAWS]
    print("workers  accuracy  CPU s/worker  MB/worker  each draw")
    with rig.servers() as (folder, connections):
        path = rig.write(folder / "stream.jsonl", messages)
        for count in (1, 2, 4):
            accuracies, cpu, memory = run(count, path, messages, truth, draws, connections)
            figures = f"{count:7}{np.mean(accuracies):9.1f}%{cpu:14.1f}{memory:11.0f}"
            print(figures, "", np.round(accuracies, 1), flush=True)


if __name__ == "__main__":
    main()
