"""The memory and disk that one worker and Redis need, on Linux, through real Kafka and Redis.

python -m benchmarks.sizing reddit 1000 100000
"""

import argparse
import re
from pathlib import Path

from benchmarks import daemon_rig as rig
from tests.daemon.daemons import DaemonProcess

NUDGE = {"id": "last", "text": "one more post, so that there is something to snapshot"}


def measure(messages):
    """Returns the worker's peak memory, its folder's size and Redis's memory, in bytes."""
    with rig.servers() as (folder, connections):
        daemon = DaemonProcess(connections, folder / "data", "--snapshot-interval=20")
        try:
            daemon.ready()
            path = rig.write(folder / "posts.jsonl", messages)
            assert rig.start_sending(path, connections).wait() == 0
            rig.wait_for_results(connections, messages)
            # The peak comes with a global solve and a snapshot of the full graph.
            rig.wait_for_rest(daemon.url)
            snapshots = daemon.metric("snapshots_total")
            assert rig.start_sending(rig.write(path, [NUDGE]), connections).wait() == 0
            daemon.wait(lambda: daemon.metric("snapshots_total") > snapshots)
            status = Path(f"/proc/{daemon.process.pid}/status").read_text()
            daemon.stop()
        finally:
            daemon.kill()
        return (
            1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1]),
            sum(file.stat().st_size for file in daemon.folder.rglob("*")),
            connections.redis_client().info("memory")["used_memory"],
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("set")
    parser.add_argument("sizes", type=int, nargs="+")
    options = parser.parse_args()
    print(f"{'documents':>10}{'text MB':>10}{'peak MB':>10}{'disk MB':>10}{'Redis MB':>10}")
    for size in options.sizes:
        messages, _, _ = rig.stream(options.set, "sample", size)
        text = sum(len(message.get("text", "").encode()) for message in messages)
        figures = "".join(f"{value / 1e6:10,.0f}" for value in (text, *measure(messages)))
        print(f"{len(messages):10,}{figures}", flush=True)


if __name__ == "__main__":
    main()
