"""`Client` and the commands that talk to Kafka and Redis."""

import json
import random
import subprocess

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import ConfigResource
from msgspec import structs

from streamssl.messages import RefusedError
from streamssl.service.client import Client
from streamssl.service.connections import Connections
from streamssl.service.demo.embedded import embedded_broker
from tests.client.helpers import POSTS, json_lines, parsed, running_daemon, streamssl
from tests.servers import RedisServer, free_port, wait_until
from tests.servers.kafka import java


def contents(kafka, connections, topic):
    messages = kafka.read(connections.topic(topic))
    return {m.key().decode(): m.value() and json.loads(m.value()) for m in messages}


def label_of(client, id):
    result = client.get(id)
    return result and result.label


@pytest.fixture(scope="module")
def live(kafka_server, tmp_path_factory):
    """The connections and the address of one daemon. Each test takes a collection of its own."""
    kafka_server.start()
    folder = tmp_path_factory.mktemp("live")
    with RedisServer(folder) as redis:
        connections = Connections(broker=kafka_server.address, redis=redis.url, prefix="live")
        with running_daemon(connections, folder) as url:
            yield connections, url


def test_client_sends_corrects_retracts_and_deletes(live):
    with Client(collection="api", **structs.asdict(live[0])) as client:
        client.send(post | {"timestamp": 1000 + i} for i, post in enumerate(POSTS))
        wait_until(lambda: label_of(client, "b2") == "baking" and label_of(client, "a2"))
        assert [result and result.label for result in client.get_many(["a2", "nobody", "b1"])] == [
            "astronomy",
            None,
            "baking",
        ]
        assert client.latest("baking") == ["b2", "b1"]
        assert client.latest("baking", 1) == ["b2"]

        client.label("b1", "cookery")
        wait_until(lambda: label_of(client, "b1") == "cookery")
        client.retract("b1")
        wait_until(lambda: label_of(client, "b1") == "baking")
        client.delete("b2")
        wait_until(lambda: client.get("b2") is None)


def test_send_then_get_and_status(live):
    connections, url = live
    rows = "Ref;Body;Label\n1;rings of Saturn;astronomy\n2;the moons of Saturn;\n404;;astronomy\n"
    fields = ["--field", "id=Ref", "--field", "text=Body", "--collection", "sheet"]
    assert streamssl("send", "-", *fields, connections=connections, input=rows).returncode == 0
    client = Client(collection="sheet", **structs.asdict(connections))
    wait_until(lambda: client.get(1) and client.get(2))

    got = streamssl("get", 1, "nobody", 2, "--collection", "sheet", connections=connections)
    assert [result["id"] for result in parsed(got.stdout)] == ["1", "2"]
    assert parsed(got.stdout)[0]["label"] == "astronomy"
    assert got.returncode == 1
    assert "No result for 'nobody' in collection sheet" in got.stderr

    wait_until(lambda: "1 labels and 0 links" in streamssl("status", "--url", url).stdout, 20)
    status = streamssl("status", "--url", url, "--json")
    assert status.returncode == 0
    summaries = {summary["name"]: summary for summary in json.loads(status.stdout)["collections"]}
    assert summaries["sheet"]["documents"] == 2


def test_kafkas_console_producer_feeds_the_daemon(live):
    connections, _ = live
    lines = [f"{post['id']}\t" + json.dumps(post | {"id": None}) for post in POSTS]
    producer = java(
        "org.apache.kafka.tools.ConsoleProducer",
        *("--bootstrap-server", connections.broker, "--topic", connections.topic("documents")),
        *("--property", "parse.key=true"),
    )
    subprocess.run(producer, input="\n".join(lines), text=True, capture_output=True, check=True)
    client = Client(**structs.asdict(connections))
    wait_until(lambda: [label_of(client, id) for id in ("a2", "b2")] == ["astronomy", "baking"])


def test_client_picks_the_same_partition_as_the_java_producer(kafka, connections):
    ids = [f"post-{number}" for number in range(40)]
    Client(**structs.asdict(connections)).send({"id": id, "text": "x"} for id in ids)
    topic = connections.topic("documents")
    producer = java(
        "org.apache.kafka.tools.ConsoleProducer",
        *("--bootstrap-server", kafka.address, "--topic", topic, "--property", "parse.key=true"),
    )
    lines = "".join(f"{id}\t{{}}\n" for id in ids)
    subprocess.run(producer, input=lines, text=True, capture_output=True, check=True)
    places = [(message.key(), message.partition()) for message in kafka.read(topic)]
    assert len(places) == 2 * len(ids)
    assert len(set(places)) == len(ids)


def test_dead_letters_lists_what_the_daemon_refused(live, kafka):
    connections, _ = live
    topic = connections.topic("documents")
    kafka.produce(topic, [(b"bad", b"{" + b" " * 300), (b"bad", b"\xff\x1b[2J")])
    wait_until(lambda: len(kafka.read(connections.topic("dead-letters"))) == 2)

    listed = streamssl("dead-letters", connections=connections)
    first, second = sorted(parsed(listed.stdout), key=lambda letter: letter["offset"])
    assert (first["topic"], first["key"], first["value"]) == (topic, "bad", "{" + " " * 199 + "…")
    assert "JSON" in first["cause"]
    assert "UTF-8" in second["cause"]
    assert "\x1b" not in listed.stdout


def test_dead_letters_keeps_the_latest_across_partitions(kafka, connections):
    assert "nothing" in streamssl("dead-letters", connections=connections).stderr
    producer = Producer(kafka.client_config())
    for number in range(20):
        value = str(number).ljust(300)
        producer.produce(
            connections.topic("dead-letters"), value, None, number % 4, timestamp=1000 + number
        )
    producer.flush()
    listed = streamssl("dead-letters", "--last", 3, "--full", connections=connections)
    assert [letter["value"] for letter in parsed(listed.stdout)] == [
        str(number).ljust(300) for number in (17, 18, 19)
    ]


def test_send_routes_each_kind_of_message_and_reports_a_bad_line(kafka, connections):
    records = [POSTS[0], {"id": "a2", "label": "astronomy"}, {"id": "old", "deleted": True}]
    sent = streamssl("send", "-", connections=connections, input="{\n" + json_lines(records))
    assert sent.returncode == 1
    assert "line 1: not valid JSON" in sent.stderr
    assert contents(kafka, connections, "documents") == {"a1": POSTS[0], "old": None}
    assert contents(kafka, connections, "labels") == {"a2": records[1]}


def test_send_before_any_daemon_makes_a_compacted_labels_topic(kafka, connections):
    Client(**structs.asdict(connections)).label("a1", "astronomy")
    admin = kafka.admin()
    (config,) = admin.describe_configs(
        [ConfigResource("topic", connections.topic("labels"))]
    ).values()
    assert config.result()["cleanup.policy"].value == "compact"


def test_send_names_a_message_that_is_too_large_and_sends_the_rest(kafka, connections):
    kafka.create_topic(connections.topic("documents"), 1)  # with Kafka's own limit of 1 MB
    huge = {"id": "huge", "text": random.Random(0).randbytes(1_000_000).hex()}
    records = [POSTS[0], huge, *({"id": f"p{i}", "text": "x"} for i in range(50))]
    sent = streamssl("send", "-", connections=connections, input=json_lines(records))
    assert sent.returncode == 1
    assert "did not take 1 of the messages" in sent.stderr
    assert "'huge'" in sent.stderr
    assert len(contents(kafka, connections, "documents")) == 51


def test_client_says_what_was_not_delivered_when_the_broker_goes(monkeypatch):
    monkeypatch.setattr("streamssl.service.client.sender.DELIVERY_SECONDS", 1)
    with embedded_broker() as address:
        client = Client(broker=address)
        client.send(POSTS[0])
    with client, pytest.raises(ConnectionError, match=r"did not take .*timed out"):
        client.send(POSTS[1:])


def test_client_delivers_the_records_before_a_bad_one(kafka, connections):
    with pytest.raises(RefusedError, match="vector"):
        Client(**structs.asdict(connections)).send([POSTS[0], {"id": "v", "vector": ["x"]}])
    assert list(contents(kafka, connections, "documents")) == ["a1"]


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["send", "-", "--broker", "127.0.0.1:{}"], "Check --broker"),
        (["dead-letters", "--broker", "127.0.0.1:{}"], "Check --broker"),
        (["get", "a1", "--redis", "redis://127.0.0.1:{}"], "Check --redis"),
        (["status", "--url", "http://127.0.0.1:{}"], "--url"),
    ],
)
def test_a_server_that_is_down_gives_one_line(arguments, hint):
    port = free_port()
    done = streamssl(*(argument.format(port) for argument in arguments), input=json_lines(POSTS))
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert f"127.0.0.1:{port}" in line
    assert hint in line
