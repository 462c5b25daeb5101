"""What the daemon's benchmarks share: real servers, a data set as a file, and waiting on Redis."""

import argparse
import json
import subprocess
import time
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import tasks
from streamssl.service.connections import Connections
from streamssl.service.web.remote import Remote, RemoteSettings
from tests.client.helpers import STREAMSSL, environment, json_lines
from tests.servers import KafkaServer, RedisServer, wait_until
from tests.servers.redis import find_program


@contextmanager
def servers():
    """Yields a scratch folder and the connections to a new Kafka and a new Redis."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        with KafkaServer(folder / "kafka") as kafka, RedisServer(folder / "redis") as redis:
            yield folder, Connections(broker=kafka.address, redis=redis.url)


def stream_parser(description):
    """A command line with the arguments of `stream`."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("set")
    parser.add_argument("--budget", default="sample", choices=tasks.BUDGETS)
    parser.add_argument("--limit", type=int, help="take only the first documents")
    return parser


def stream(name, budget, limit=None):
    """A set's messages with a few labels in them, their classes, and the labelled positions."""
    messages, truth = (column[:limit] for column in tasks.load(name))
    known = tasks.labelled(truth, budget, 0)
    return (
        [m | {"label": truth[i]} if i in known else m for i, m in enumerate(messages)],
        truth,
        known,
    )


def write(path, messages):
    path.write_text(json_lines(messages))
    return path


def start_sending(path, connections):
    return subprocess.Popen([*STREAMSSL, "send", path], env=environment(connections))


def wait_for_results(connections, messages, watch=lambda keys: None):
    """Returns the moment at which every message had a result. `watch` sees Redis's key count."""
    redis = connections.redis_client()
    missing = [connections.keys.document("default", message["id"]) for message in messages]

    def enough_keys():
        watch(keys := redis.dbsize())
        return keys >= len(messages)

    wait_until(enough_keys, timeout=1800, interval=0.02)
    # Class sets and the daemon's own keys are in that count, so a few results may be to come.
    deadline = time.perf_counter() + 60
    while (now := time.perf_counter()) < deadline:
        missing = [
            key for key, value in zip(missing, redis.mget(missing), strict=True) if not value
        ]
        if not missing:
            return now
    raise TimeoutError(f"{len(missing)} documents never got a result")


def wait_for_rest(url):
    """Waits until the daemon has read everything and has no sweep or publication queued."""
    remote = Remote(RemoteSettings(url=url))

    def at_rest():
        status = remote.status()
        return status.lag == 0 and status.collections and not status.collections[0].queued

    wait_until(at_rest, timeout=600, interval=0.5)


def labels_from_redis_cli(connections, messages):
    keys = (connections.keys.document("default", message["id"]) for message in messages)
    commands = "".join(
        f"MGET {' '.join(some)}\n" for some in iter(lambda: [*islice(keys, 500)], [])
    )
    redis_cli = [find_program("redis-cli"), "-u", connections.redis]
    replies = subprocess.run(redis_cli, input=commands, capture_output=True, text=True, check=True)
    return [json.loads(line)["label"] for line in replies.stdout.splitlines()]
