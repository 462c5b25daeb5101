"""`streamssl demo`."""

import os
import random
import re
import signal
import subprocess

import pytest
from redis import Redis, RedisError

from streamssl.cli.demo import SAMPLE
from streamssl.service.client import Client
from streamssl.service.connections import Connections
from streamssl.service.demo import UNREAD_BYTES
from streamssl.service.demo.embedded import BROKER_LOG_BYTES
from tests.client.helpers import (
    POSTS,
    STREAMSSL,
    environment,
    json_lines,
    parsed,
    running_daemon,
    streamssl,
)
from tests.servers import wait_until


def demo(*arguments, input=None):
    return streamssl("demo", "--exit", "--port", 0, *arguments, input=input)


def test_the_sample_is_labelled_in_redis_until_ctrl_c():
    command = [*STREAMSSL, "demo", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=environment(), start_new_session=True, **pipes) as process:
        try:
            output = ""
            while "Ctrl-C" not in output:
                line = process.stdout.readline()
                assert line, output
                output += line
            redis = re.search(r"redis://\S+", output)[0]
            sample = [record for record in parsed(SAMPLE.read_text()) if "label" not in record]
            results = Client(redis=redis).get_many(r.get("id") or r["url"] for r in sample)
        finally:
            os.killpg(process.pid, signal.SIGINT)  # as a terminal sends it
        assert process.stdout.read() == ""
    assert process.returncode == 0
    assert re.search(r"Dashboard +http://127.0.0.1:\d+", output)
    right = [result.label == r["topic"] for result, r in zip(results, sample, strict=True)]
    assert sum(right) > 0.8 * len(right)
    with pytest.raises(RedisError):
        Redis.from_url(redis, retry=None).ping()


def test_a_file_far_beyond_the_brokers_log_loses_nothing(tmp_path):
    # Random text does not compress, and the broker has four partitions.
    noise = random.Random(0).randbytes
    sizes = [100_000] * (6 * BROKER_LOG_BYTES // 100_000) + [UNREAD_BYTES - 200] * 12
    pages = [{"id": f"n{i}", "text": noise(size // 2).hex()} for i, size in enumerate(sizes)]
    (tmp_path / "large.jsonl").write_text(json_lines([*POSTS, *pages]))
    done = demo(tmp_path / "large.jsonl")
    assert done.returncode == 0, done.stderr
    assert f" of {len(pages) + len(POSTS)} documents" in done.stdout


def test_a_data_folder_keeps_the_work_although_each_run_has_a_new_broker(tmp_path):
    first = demo("-", "--data-dir", tmp_path, input=json_lines(POSTS))
    assert "of 4 documents in collection default from 2 given labels" in first.stdout
    # More than before, so that the new broker's offsets pass the stored ones.
    more = [{"id": f"m{i}", "text": f"telescope number {i}"} for i in range(40)]
    second = demo("-", "--data-dir", tmp_path, input=json_lines(more))
    assert "of 44 documents in collection default from 2 given labels" in second.stdout
    third = demo("--data-dir", tmp_path)
    assert "of 44 documents" in third.stdout
    assert "WARNING" not in second.stderr + third.stderr


def test_a_demos_folder_can_go_on_under_a_real_broker(kafka, redis_server, tmp_path):
    assert demo("-", "--data-dir", tmp_path / "data", input=json_lines(POSTS)).returncode == 0
    # The same topics, already longer than the offsets at which the demo stopped.
    connections = Connections(broker=kafka.address, redis=redis_server.url)
    client = Client(broker=kafka.address, redis=redis_server.url)
    ids = [f"m{i}" for i in range(100)]
    client.send({"id": id, "text": f"telescope {id}"} for id in ids)
    with running_daemon(connections, tmp_path):
        wait_until(lambda: all(client.get_many([*ids, "a2"])), timeout=30)


def test_bad_lines_are_reported_and_the_rest_are_labelled():
    vectors = [{"vector": [1, 0], "label": "x"}, {"vector": [1, 0.1]}, {"vector": [1, 0, 0]}]
    lines = json_lines(vectors[:2]) + "{\n" + json_lines([vectors[2] | {"id": 1}])
    done = demo("-", input=lines + json_lines([{"id": "book", "text": "x" * UNREAD_BYTES}]))
    assert done.returncode == 1
    assert "Labelled 2 of 2 documents" in done.stdout
    assert "line 3: not valid JSON" in done.stderr
    assert "'book' is over" in done.stderr
    assert "3 lines were refused" in done.stderr
