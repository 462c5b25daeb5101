"""The daemon's rate and accuracy through real Kafka and Redis, beside `streamssl label`.

    python -m benchmarks.daemon 20ng --budget 5
    python -m benchmarks.daemon reddit --plain

label:   the whole process of `streamssl label`.
backlog: the whole process of `streamssl run`, from its start on a full topic to the last result.
live:    a ready daemon, from the start of `streamssl send` on the same machine to the last result.
The daemon's labels are read with redis-cli once its queues are empty. No global solve is forced.
"""

import subprocess
import time

from msgspec import structs

from benchmarks import daemon_rig as rig
from benchmarks import plain, tasks
from tests.client.helpers import STREAMSSL, environment, parsed, running_daemon


def run_label(path):
    start = time.perf_counter()
    command = [*STREAMSSL, "label", path]
    output = subprocess.run(command, env=environment(), stdout=subprocess.PIPE, check=True).stdout
    seconds = time.perf_counter() - start
    return seconds, {result["id"]: result["label"] for result in parsed(output)}


def run_daemon(name, path, messages, connections, graph_size):
    """Returns the seconds, the labels, and the rate once the graph held `graph_size` documents."""
    connections = structs.replace(connections, prefix=name)
    connections.redis_client().flushall()
    folder = path.parent / name
    folder.mkdir()
    if name == "backlog":
        assert rig.start_sending(path, connections).wait() == 0
    counts = []
    start = time.perf_counter()
    with running_daemon(connections, folder) as url:
        if name == "live":
            start = time.perf_counter()
            sender = rig.start_sending(path, connections)
        end = rig.wait_for_results(
            connections, messages, lambda keys: counts.append((time.perf_counter(), keys))
        )
        assert name != "live" or sender.wait() == 0
        rig.wait_for_rest(url)
        labels = rig.labels_from_redis_cli(connections, messages)
    since, keys = next(((at, keys) for at, keys in counts if keys >= graph_size), counts[-1])
    late_rate = (len(messages) - keys) / (end - since) if keys < len(messages) else None
    return end - start, labels, late_rate


def main():
    parser = rig.stream_parser(__doc__)
    parser.add_argument("--plain", action="store_true", help="time the plain design too")
    parser.add_argument("--graph-size", type=int, default=100_000, help="where --plain is compared")
    options = parser.parse_args()
    messages, truth, known = rig.stream(options.set, options.budget, options.limit)
    if options.plain and len(messages) < 1.1 * options.graph_size:
        parser.error("--plain needs a tenth more documents than --graph-size")
    print(f"{options.set}: {len(messages):,} posts, {len(known)} labels")

    def report(name, seconds, labels):
        accuracy = tasks.score(truth, labels, known)[0]
        rate, share = len(messages) / seconds, label_seconds / seconds
        print(f"{name:8}{rate:8,.0f} posts/s {share:5.0%} of label {accuracy:6.1f}%", flush=True)

    with rig.servers() as (folder, connections):
        run_label(rig.write(folder / "warm-up.jsonl", messages[:2000]))  # compiles the kernels
        path = rig.write(folder / "stream.jsonl", messages)
        label_seconds, labels = run_label(path)
        report("label", label_seconds, [labels[message["id"]] for message in messages])
        late_rates = {}
        for name in ("backlog", "live"):
            seconds, labels, late_rates[name] = run_daemon(
                name, path, messages, connections, options.graph_size
            )
            report(name, seconds, labels)
        if options.plain:
            slow, fast = (
                plain.rate(messages, options.graph_size, connections),
                late_rates["backlog"],
            )
            print(
                f"beyond {options.graph_size:,} documents: daemon {fast:,.0f} posts/s, "
                f"plain design {slow:,.1f} posts/s, ratio {fast / slow:,.0f}"
            )


if __name__ == "__main__":
    main()
