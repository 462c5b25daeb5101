"""The daemon when nothing goes wrong but its input."""

import asyncio
import json
import time

from confluent_kafka import ConsumerGroupTopicPartitions, Producer
from confluent_kafka.admin import ConfigResource

from streamssl.inputs.parse import Parser
from streamssl.messages import Label
from streamssl.settings import Settings


def committed(kafka, connections):
    admin, group = kafka.admin(), connections.group
    future = admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])[group]
    return sum(partition.offset for partition in future.result().topic_partitions)


def test_a_stream_ends_up_in_redis_and_a_restart_changes_nothing(stream, start, kafka, connections):
    stream.churn(1200)
    first = start()
    for _ in range(4):
        stream.churn(100)
    first.settle_and_stop(stream)
    stream.check(first.folder)
    assert stream.accuracy() > 0.95
    assert committed(kafka, connections) == first.stats.consumed

    before, second = stream.results(), start().ready()
    second.wait(lambda: second.daemon.settled)
    assert (second.stats.consumed, second.stats.redis_writes) == (0, 0)
    assert stream.results() == before
    assert not second.stats.notices
    stream.churn(50)
    second.settle_and_stop(stream)
    stream.check(second.folder)


def test_results_sets_and_changes_follow_the_contract(stream, start, kafka, connections):
    daemon = start()
    stream.send("documents", [("a", {"text": "star", "label": "sky", "timestamp": 1700000000.5})])
    daemon.wait(stream.results)
    asyncio.run(daemon.daemon.send(Label(id="a", label='é "x"')))
    daemon.wait(lambda: stream.results()["a"]["label"] != "sky")
    members = connections.keys.members("default", 'é "x"')
    assert stream.redis.zrange(members, 0, -1, withscores=True) == [(b"a", 1700000000.5)]
    result = stream.results()["a"]
    stream.send("documents", [("a", None)])
    daemon.wait(lambda: not stream.results())
    daemon.stop()

    assert not stream.redis.keys(f"{connections.prefix}:default:*")
    first, second, tombstone = kafka.read(connections.topic("changes"))
    assert json.loads(first.value())["previous_label"] is None
    assert json.loads(second.value()) == result | {"previous_label": "sky"}
    assert (tombstone.key(), tombstone.value()) == (b"a", None)
    assert stream.redis.xlen(connections.keys.internal("outbox")) == 0


def test_it_creates_its_topics_but_waits_for_the_users_own(start, kafka, connections, redis_server):
    own = connections.topic("forum")
    daemon = start(parser=Parser({"text": "body"}), topic=(own,))
    daemon.unready(f"create the Kafka topics {own}")
    kafka.create_topic(own, 2)
    kafka.produce(own, [(b"7", b'{"body": "comet", "collection": "forum"}')])
    daemon.wait(lambda: redis_server.client.get(connections.keys.document("forum", "7")))

    admin = kafka.admin()
    (config,) = admin.describe_configs(
        [ConfigResource("topic", connections.topic("labels"))]
    ).values()
    assert config.result()["cleanup.policy"].value == "compact"


def test_bad_messages_become_dead_letters_and_the_stream_goes_on(stream, start, kafka, connections):
    # Its topic is too small for the last bad message.
    kafka.create_topic(connections.topic("dead-letters"), 1, {"max.message.bytes": "20000"})
    huge = stream.random.randbytes(100_000)
    bad = [b"{", b"\xff\xfe", b'{"vector": [1, 2, 3]}', huge]
    values = [b'{"id": "first", "vector": [1, 0]}', *bad, b'{"id": "last", "vector": [0, 1]}']
    kafka.produce(connections.topic("documents"), [(b"key", value) for value in values])
    daemon = start()
    daemon.wait(lambda: stream.results().keys() == {"first", "last"})

    letters = {}
    for letter in kafka.read(connections.topic("dead-letters")):
        headers = {k.removeprefix("__connect.errors."): v.decode() for k, v in letter.headers()}
        assert (letter.key(), headers["topic"]) == (b"key", connections.topic("documents"))
        assert headers["exception.message"]
        letters[int(headers["offset"])] = letter.value(), "streamssl.truncated" in headers
    assert letters == {
        1: (bad[0], False),
        2: (bad[1], False),
        3: (bad[2], False),
        4: (huge[:1000], True),
    }
    assert daemon.stats.dead_lettered == 4


def test_an_aborted_transaction_is_not_read(stream, start, kafka, connections):
    producer = Producer(connections.producer_config() | {"transactional.id": connections.prefix})
    producer.init_transactions()
    for id, end in ("aborted", producer.abort_transaction), ("kept", producer.commit_transaction):
        producer.begin_transaction()
        producer.produce(connections.topic("documents"), json.dumps({"id": id, "text": "a"}), "k")
        producer.flush()
        end()
    daemon = start()
    daemon.wait(lambda: sum(daemon.stats.offsets.values()) == 4 and daemon.daemon.settled)
    assert stream.results().keys() == {"kept"}


def test_retention_frees_redis_and_the_disk_but_spares_labelled_documents(stream, start):
    daemon = start(Settings(retain_days=1), snapshot_interval=0.5)
    old = {"text": "an old secret", "timestamp": time.time() - 2 * 86400}
    labelled = old | {"text": "old", "label": "x"}
    stream.send("documents", [("old", old), ("labelled", labelled), ("new", {"text": "new"})])
    daemon.wait(lambda: daemon.stats.stored == 4)
    daemon.wait(lambda: stream.results().keys() == {"labelled", "new"})

    def on_disk():
        files = [*daemon.folder.glob("store*"), *daemon.folder.glob("*.npz")]
        return b"".join(file.read_bytes() for file in files)

    daemon.wait(lambda: daemon.stats.snapshots and b"secret" not in on_disk())
    # Once it is published and in a snapshot, the marker of the delete goes too.
    rows = lambda _, store: sum(map(len, store.since(0)))  # noqa: E731
    daemon.wait(lambda: asyncio.run(daemon.daemon.call(rows)) == 2)
