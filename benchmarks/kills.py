"""kill -9 the daemon again and again over one stream, then check that nothing is lost.

    python -m benchmarks.kills
    python -m benchmarks.kills --workers 2 --kills 20

Posts, edits, deletes, labels and retractions keep coming, and a snapshot is due every 0.3 s. One
kill in five is at an exact point (tests/daemon/faulty.py), one in ten is during start-up, and the
rest are at a random moment of work. With several workers, every third victim loses its disk too.
"""

import argparse
import itertools
import random
import shutil
import signal
import time

from benchmarks import daemon_rig as rig
from tests.daemon.daemons import PARTITIONS, DaemonProcess, DaemonThread
from tests.daemon.faulty import FAULTS
from tests.daemon.stream import Stream
from tests.daemon.test_group import check, share_evenly, stop_together
from tests.servers.kafka import KafkaClient


def kill_once(number, launch, stream, fault):
    """Returns whether the daemon was writing a snapshot."""
    daemon = launch(fault=fault)
    if fault:
        while daemon.process.poll() is None:
            stream.churn(100)
            time.sleep(0.5)
    elif number % 10 == 3:
        time.sleep(random.uniform(0, 4))
    else:
        daemon.ready()
        for _ in range(random.randint(1, 4)):
            stream.churn(150)
        time.sleep(random.uniform(0, 0.15))
    assert daemon.process.poll() in (None, -signal.SIGKILL), daemon.log.read_text()[-3000:]
    daemon.kill()
    return (daemon.folder / "snapshot.partial").exists()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--workers", type=int, default=1, choices=(1, 2, 4))
    options = parser.parse_args()
    group = options.workers > 1
    random.seed(0)
    with rig.servers() as (folder, connections):
        kafka = KafkaClient(connections.broker)
        for name in ("documents", "labels"):
            kafka.create_topic(connections.topic(name), PARTITIONS)
        stream = Stream(kafka, connections)
        stream.churn(1000)

        def start(name):
            return DaemonThread(connections, folder / name, scale_out=group).ready()

        def launch(fault):
            flags = ["--snapshot-interval=0.3", "--session-timeout=2", *["--scale-out"] * group]
            return DaemonProcess(connections, folder / "victim", *flags, fault=fault)

        bystanders = [start(f"worker-{n}") for n in range(1, options.workers)]
        faults, in_snapshots = itertools.cycle(FAULTS), 0
        for number in range(1, options.kills + 1):
            (folder / "victim" / "snapshot.partial").unlink(missing_ok=True)
            in_snapshots += kill_once(number, launch, stream, None if number % 5 else next(faults))
            if group and number % 3 == 0:
                shutil.rmtree(folder / "victim", ignore_errors=True)
            print(f"kill {number}: {len(stream.texts):,} live documents", flush=True)

        last = start("victim")
        if group:
            share_evenly(last, *bystanders)
            stop_together(stream, last, *bystanders)
            check(stream, last, *bystanders)
        else:
            last.settle_and_stop(stream)
            stream.check(last.folder)
        print(
            f"{options.kills} kills, {in_snapshots} of them inside a snapshot, over "
            f"{stream.made:,} posts and edits. The stores, the engines, Redis and the changes "
            f"topic agree on all {len(stream.texts):,} live documents and their labels."
        )


if __name__ == "__main__":
    main()
