"""Kills, failures and signals."""

import resource
import signal

import pytest

from streamssl.engine import Engine
from streamssl.service.errors import FatalError
from streamssl.storage.store import Store, StoreError
from tests.daemon.test_pipeline import committed
from tests.servers import wait_until


def test_nothing_is_lost_to_kills(stream, launch, start):
    stream.churn(300)
    start().settle_and_stop(stream)
    for fault in ["before-store", "between-store-and-redis", "inside-snapshot", None]:
        stream.churn(200)
        daemon = launch("--snapshot-interval=0.2", "--session-timeout=2", fault=fault)
        if not fault:
            daemon.ready()
            stream.churn(1000)
            daemon.kill()
        assert daemon.process.wait(120) == -signal.SIGKILL, daemon.log.read_text()
    last = start()
    last.settle_and_stop(stream)
    stream.check(last.folder)
    assert not last.noticed("Rebuilding")


def test_a_change_that_reached_redis_but_not_kafka_is_sent_after_the_restart(stream, launch, start):
    stream.add(6)
    daemon = launch("--session-timeout=2", fault="between-redis-and-changes")
    assert daemon.process.wait(120) == -signal.SIGKILL
    assert stream.results()
    last = start()
    last.settle_and_stop(stream)
    stream.check(last.folder)


def test_a_message_that_breaks_the_engine_stops_it_twice_and_no_more(
    stream, start, monkeypatch, kafka, connections
):
    apply = Engine.apply

    def fragile(engine, messages):
        if any(message.id == "poison" for message in messages):
            raise ZeroDivisionError
        return apply(engine, messages)

    monkeypatch.setattr(Engine, "apply", fragile)
    stream.add(20)
    stream.send("documents", [("poison", {"text": "harmless"})])
    stream.add(20)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            start().ended.result(60)
        assert not kafka.read(connections.topic("dead-letters"))
    last = start()
    last.settle_and_stop(stream)
    stream.check(last.folder)
    assert [letter.key() for letter in kafka.read(connections.topic("dead-letters"))] == [b"poison"]


def test_a_full_disk_stops_it_with_nothing_acknowledged_that_was_not_stored(
    stream, launch, start, kafka, connections
):
    stream.add(50)
    daemon = launch()
    daemon.wait(lambda: stream.has_arrived() and committed(kafka, connections) == 50)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
    stream.add(50)
    assert daemon.process.wait(30) == 1
    assert daemon.log.read_text().strip().endswith("check the disk")
    store = Store(daemon.folder / "store.sqlite")
    assert store.progress.seq == committed(kafka, connections) == len(stream.results()) == 50
    store.close()
    last = start()
    last.settle_and_stop(stream)
    stream.check(last.folder)


def test_a_second_daemon_fails_loudly_and_leaves_the_first_alone(stream, start):
    first = start().ready()
    with pytest.raises(StoreError, match="another daemon is using"):
        start().ended.result(10)
    second = start(folder="other", session_timeout=1)
    second.unready("another daemon")
    stream.add(100)
    first.wait(lambda: first.daemon.unready() or second.ended.done())
    assert not first.daemon.unready()
    with pytest.raises(FatalError, match="another daemon is running in the consumer group"):
        second.ended.result()
    assert second.stats.consumed == 0
    first.settle_and_stop(stream)
    stream.check(first.folder)


def test_a_stuck_writer_is_unhealthy(stream, start, monkeypatch):
    daemon = start().ready()
    assert not daemon.daemon.unhealthy()
    stuck = [True]
    monkeypatch.setattr("streamssl.service.daemon.STUCK_SECONDS", 0.5)
    monkeypatch.setattr(Engine, "begin_solve", lambda _: wait_until(lambda: not stuck) and None)
    daemon.wait(daemon.daemon.unhealthy)
    stuck.clear()
    daemon.wait(lambda: not daemon.daemon.unhealthy())
