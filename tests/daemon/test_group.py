"""Several workers in one consumer group."""

import asyncio
import json
import signal
import time
from contextlib import closing

import pytest
from confluent_kafka import Producer

from streamssl.service.errors import FatalError
from streamssl.service.group.layout import Layout
from streamssl.settings import Settings
from streamssl.storage.folder import STORE
from streamssl.storage.store import Store
from tests.daemon.daemons import PARTITIONS
from tests.daemon.test_outages import expire

home = Layout("", "", "", "", PARTITIONS, 0).home


def shards(folder):
    with closing(Store(folder / STORE)) as store:
        return set(store.progress.checkpoints)


def check(stream, *workers):
    """The stopped workers have every document once between them, and each has every label."""
    held = {worker.folder: shards(worker.folder) for worker in workers}
    stream.check(*held, owns=lambda folder, id: home("default", id) in held[folder])


def share_evenly(*workers):
    """Wait until each has its part of the three topics that the group reads."""
    for worker in workers:
        worker.wait(
            lambda: all(each.partitions() == 3 * PARTITIONS / len(workers) for each in workers)
        )
        worker.ready()


def stop_together(stream, *workers):
    """Stop workers on threads before any can take over from another."""
    for worker in workers:
        worker.wait(lambda worker=worker: worker.given_labels() == stream.given())
    workers[0].wait(stream.has_arrived)
    for worker in workers:
        worker.settle()
    for worker in workers:
        worker.daemon.stop()
    for worker in workers:
        worker.stop()


def test_a_lone_daemons_folder_grows_into_a_group(stream, start, kafka, connections):
    stream.churn(600)
    start().settle_and_stop(stream)
    for name in ("documents", "labels"):
        expire(kafka, connections.topic(name))

    second = start(folder="second", scale_out=True, advertise="http://127.0.0.1:2")
    second.unready("restart that one with --scale-out first")
    first = start(scale_out=True, advertise="http://127.0.0.1:1")
    share_evenly(first, second)
    assert first.daemon.peers() == ["http://127.0.0.1:2"]
    for _ in range(3):
        stream.churn(100)
    stream.delete(["p0"])  # a labelled document, which is a guest of the other worker
    stop_together(stream, first, second)
    check(stream, first, second)
    assert len(shards(first.folder)) == len(shards(second.folder)) == PARTITIONS / 2
    assert stream.accuracy() > 0.95

    with pytest.raises(FatalError, match="add --scale-out"):
        start().ended.result(30)


def test_messages_in_any_partition_reach_their_ids_worker(stream, start, kafka, connections):
    own = connections.topic("forum")
    kafka.create_topic(own, 3)
    workers = [start(folder=name, scale_out=True, topic=(own,)) for name in ("a", "b")]
    workers[0].wait(lambda: all(worker.partitions() for worker in workers))
    stream.add(60)
    workers[0].wait(stream.has_arrived)

    producer = Producer(connections.producer_config())
    edited, deleted, (labelled, *_) = (stream.unlabelled()[start::3] for start in range(3))
    for id in edited:
        producer.produce(own, json.dumps(stream.post(id, "cooking")[1]), partition=2)
    for id in deleted:
        del stream.texts[id]
        producer.produce(own, None, id, partition=1)
    stream.overrides[labelled] = "other"
    label = json.dumps({"id": labelled, "label": "other", "title": "is ignored among labels"})
    wrong = (home("default", labelled) + 1) % PARTITIONS
    producer.produce(connections.topic("labels"), label, partition=wrong)
    assert producer.flush(30) == 0
    workers[0].wait(lambda: sum(worker.stats.stored for worker in workers) == 61 + 2 * len(edited))
    stop_together(stream, *workers)
    check(stream, *workers)


def test_workers_pool_their_models_and_then_rest(stream, start):
    def model(worker):
        """The documents behind its own lesson and behind each of the others', and its solves."""

        def ask(engine, _):
            if (found := engine.collections.get("default")) and not found.schedule.wanted:
                own, advice = found.model.lesson, found.model.advice
                return own and own.documents, [a.documents for a in advice], found.schedule.solves
            return None, [], 0

        return asyncio.run(worker.daemon.call(ask)) if worker.daemon.settled else (None, [], 0)

    def is_pooled():
        (own, advice, _), (other, its_advice, _) = map(model, workers)
        return own and other and advice + its_advice == pytest.approx([other, own], 0.12)

    settings = Settings(solve_interval=1)
    workers = first, second = [start(settings, folder=name, scale_out=True) for name in "ab"]
    share_evenly(*workers)
    stream.add(300)
    first.wait(lambda: stream.has_arrived() and is_pooled())
    time.sleep(4)  # for a lesson that is still on its way
    solves = [model(worker)[2] for worker in workers]
    time.sleep(3)
    assert [model(worker)[2] for worker in workers] == solves
    assert all(solves)

    second.stop()
    first.wait(lambda: model(first)[:2] == (300, []))


def test_workers_join_stall_die_and_leave(stream, launch, start, kafka, connections):
    def churn():
        stream.churn(150)
        first.wait(stream.has_arrived)
        for name in ("documents", "labels"):
            expire(kafka, connections.topic(name))

    first, second = (launch("--scale-out", folder=name) for name in ("first", "second"))
    share_evenly(first, second)
    churn()

    # Any worker answers for any document, and for the group.
    for id in stream.unlabelled()[:8]:
        for worker in (first, second):
            status, page = worker.get(f"/api/collections/default/document?id={id}")
            assert (status, stream.texts[id] in page) == (200, True)
    assert second.url in first.get("/api/status")[1]

    # It stalls with old versions fetched, and wakes when they have been replaced.
    ids = stream.unlabelled()
    stream.send("documents", [stream.post(id, "cooking") for id in ids])
    second.process.send_signal(signal.SIGSTOP)
    share_evenly(first)
    stream.send("documents", [stream.post(id, "football") for id in ids[:50]])
    stream.delete(ids[50:])
    churn()
    second.process.send_signal(signal.SIGCONT)
    deadline = time.monotonic() + 3
    while time.monotonic() < deadline:
        assert stream.results().keys() == stream.texts.keys()
    share_evenly(first, second)
    churn()

    # It is killed at work, and its disk is never seen again.
    stream.churn(500)
    second.kill()
    churn()

    # The other leaves, and one with an empty folder has nothing but the changelog.
    first.stop()
    first = start(folder="third", scale_out=True).ready()
    churn()
    first.settle_and_stop(stream)
    check(stream, first)


def test_redis_refuses_a_former_owner(stream, start, connections):
    stream.add(30)
    worker = start(scale_out=True)
    worker.wait(stream.has_arrived)
    marks = connections.keys.internal("marks")
    epochs = [field for field in stream.redis.hkeys(marks) if field.endswith(b":epoch")]
    stream.redis.hset(marks, mapping=dict.fromkeys(epochs, 10**9))
    before = stream.results()
    stream.add(30)
    worker.wait(lambda: worker.stats.consumed == 60 or worker.daemon.unready())
    time.sleep(1)
    assert stream.results() == before

    stream.redis.hdel(marks, *epochs)
    worker.settle_and_stop(stream)
    check(stream, worker)


def test_a_group_without_its_topics_says_so_and_drops_nothing(stream, start, kafka, connections):
    stream.churn(100)
    start().settle_and_stop(stream)
    kafka.create_topic(connections.topic("changelog"), PARTITIONS, {"cleanup.policy": "delete"})
    with pytest.raises(FatalError, match=r"changelog has cleanup\.policy=delete"):
        start(scale_out=True).ended.result(30)
    alone = start().ready()
    alone.settle_and_stop(stream)
    stream.check(alone.folder)


def test_a_folder_that_the_group_has_never_seen_cannot_join(stream, start):
    stream.add(30)
    start().settle_and_stop(stream)
    start(folder="rival").ready().settle_and_stop(stream)
    start(scale_out=True).ready()
    with pytest.raises(FatalError, match="joining would drop them"):
        start(folder="rival", scale_out=True).ended.result(30)
