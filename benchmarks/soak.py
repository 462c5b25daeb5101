"""Ten times the retained size through one daemon: memory, disk, speed and accuracy should be level.

    python -m benchmarks.soak reddit

Each round sends as many new documents as are retained. The labels all come in the first round.
A set that runs out starts again, under new ids.
"""

import argparse
import json
import time

import psutil

from benchmarks import daemon_rig as rig
from benchmarks import tasks
from tests.daemon.daemons import DaemonProcess
from tests.servers.kafka import KafkaClient


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("set", nargs="?", default="reddit")
    parser.add_argument("--retain", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    size = options.retain
    messages, truth = tasks.load(options.set)
    places = [index % len(messages) for index in range(options.rounds * size)]
    messages = [messages[place] | {"id": f"d{index}"} for index, place in enumerate(places)]
    truth = [truth[place] for place in places]
    for index in tasks.labelled(truth[:size], "sample", 0):
        messages[index]["label"] = truth[index]

    with rig.servers() as (folder, connections):
        kafka, redis = KafkaClient(connections.broker), connections.redis_client()
        flags = [f"--retain-documents={size}", "--snapshot-interval=3"]
        daemon = DaemonProcess(connections, folder / "data", *flags).ready()
        process = psutil.Process(daemon.process.pid)
        print("    sent  Redis keys  memory MB  disk MB  Redis MB  CPU µs/post  accuracy")
        try:
            for end in range(size, len(messages) + 1, size):
                batch, cpu = messages[end - size : end], sum(process.cpu_times()[:2])
                records = [(m["id"], json.dumps(m | {"timestamp": end})) for m in batch]
                kafka.produce(connections.topic("documents"), records)
                daemon.wait(lambda end=end: daemon.metric("messages_consumed_total") == end, 600)
                rig.wait_for_rest(daemon.url)
                time.sleep(10)  # for retention, the solve of a quiet stream, a snapshot and erasure
                cpu = sum(process.cpu_times()[:2]) - cpu
                keys = [connections.keys.document("default", m["id"]) for m in batch]
                results = [
                    (json.loads(value), true)
                    for value, true in zip(redis.mget(keys), truth[end - size : end], strict=True)
                    if value
                ]
                right = [r["label"] == true for r, true in results if r["source"] != "given"]
                files = [*daemon.folder.glob("store*"), daemon.folder / "snapshot.npz"]
                print(
                    f"{end:8,}{redis.dbsize():12,}{process.memory_info().rss / 1e6:11.0f}"
                    f"{sum(file.stat().st_size for file in files) / 1e6:9.1f}"
                    f"{redis.info('memory')['used_memory'] / 1e6:10.1f}{cpu / size * 1e6:13.0f}"
                    f"{sum(right) / len(right):10.1%}",
                    flush=True,
                )
        finally:
            daemon.kill()


if __name__ == "__main__":
    main()
