"""Kafka or Redis goes away, or comes back with less than it had."""

import time

from confluent_kafka import TopicPartition

from tests.daemon.daemons import PARTITIONS
from tests.servers import wait_until


def expire(kafka, topic):
    """Drop all that a topic holds, as its retention would."""
    admin = kafka.admin()
    everything = [TopicPartition(topic, index, -1) for index in range(PARTITIONS)]
    for future in admin.delete_records(everything).values():
        future.result(30)


def test_it_waits_for_redis_at_the_start_and_midway(stream, start, redis_server):
    redis_server.stop()
    stream.add(100)
    daemon = start()
    daemon.unready("cannot use Redis")
    redis_server.start()
    daemon.wait(stream.has_arrived)

    redis_server.stop()
    daemon.unready("cannot use Redis")
    time.sleep(0.3)  # for the fetch that was under way
    consumed = daemon.stats.consumed
    stream.churn(3000)
    daemon.wait(lambda: sum(daemon.stats.lag.values()) > 3000)
    assert daemon.stats.consumed == consumed
    assert not daemon.daemon.unhealthy()
    redis_server.start()
    daemon.settle_and_stop(stream)
    stream.check(daemon.folder)


def test_a_flush_and_an_old_dump_are_put_right(stream, start, redis_server):
    daemon = start()
    stream.churn(700)
    daemon.wait(stream.has_arrived)
    redis_server.client.flushall()
    daemon.wait(stream.has_arrived)
    assert daemon.noticed("Redis lacks")

    redis_server.client.save()
    stream.churn(300)
    daemon.wait(stream.has_arrived)
    redis_server.stop()
    redis_server.start()
    daemon.settle_and_stop(stream)
    stream.check(daemon.folder)

    # The same dump again, while the daemon is not there to see it.
    redis_server.stop()
    redis_server.start()
    assert not stream.has_arrived()
    daemon = start()
    daemon.settle_and_stop(stream)
    stream.check(daemon.folder)


def test_it_waits_for_kafka_and_stops_cleanly_without_it(stream, launch, start, kafka):
    stream.churn(100)
    leaving = launch(folder="data")
    leaving.wait(stream.has_arrived)
    kafka.stop()
    leaving.stop()

    daemon = start()
    daemon.unready("cannot reach Kafka")
    kafka.start()
    stream.churn(100)
    daemon.wait(stream.has_arrived)

    kafka.stop()
    daemon.unready("Kafka")
    assert not daemon.daemon.unhealthy()
    kafka.start()
    stream.churn(100)
    daemon.settle_and_stop(stream)
    stream.check(daemon.folder)


def test_offsets_that_kafka_has_dropped_are_reported(stream, start, kafka, connections):
    stream.add(30)
    start().settle_and_stop(stream)
    stream.send("documents", [(f"lost{n}", {"text": "gone"}) for n in range(25)])
    expire(kafka, connections.topic("documents"))
    stream.add(30)
    daemon = start()
    daemon.settle_and_stop(stream)
    assert daemon.stats.skipped_offsets == 25
    assert daemon.noticed("Kafka no longer has 25 offsets")


def test_a_recreated_topic_is_reported_and_read_from_its_start(stream, start, kafka, connections):
    def recreate():
        topic, admin = connections.topic("documents"), kafka.admin()
        admin.delete_topics([topic])[topic].result(30)
        # The running daemon may be the first to create it again.
        wait_until(lambda: admin.list_topics(topic, 10).topics[topic].partitions)

    stream.add(30)
    start().settle_and_stop(stream)
    recreate()
    stream.add(200)  # past the stored offsets, so that those look valid
    daemon = start()
    daemon.wait(stream.has_arrived)
    assert daemon.noticed("has been recreated")

    daemon.stats.notices.clear()
    recreate()
    stream.add(20)
    daemon.settle_and_stop(stream)
    assert daemon.stats.notices
    stream.check(daemon.folder)
