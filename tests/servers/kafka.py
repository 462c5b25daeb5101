"""A real Apache Kafka: one KRaft node, from the jars that pom.xml names."""

import functools
import shutil
import subprocess
import sys
import time
from pathlib import Path

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from filelock import FileLock

from tests.servers.process import Server, UnavailableError, free_port

POM = Path(__file__).with_name("pom.xml")
CLASSPATH = POM.parent / "target" / "classpath.txt"
CLUSTER_ID = "c3RyZWFtc3NsLXRlc3RzMA"
# A broker that lives for minutes gains nothing from the optimising compiler or a parallel GC.
JVM_FLAGS = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
PROPERTIES = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "num.partitions": 4,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 500,
    "group.coordinator.append.linger.ms": 0,
    # After a kill, the controller refuses the broker until its old session has run out.
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 4000,
    "log.cleaner.dedupe.buffer.size": 8 << 20,
    "log.index.size.max.bytes": 1 << 20,
    "log.initial.task.delay.ms": 1000,
}


@functools.cache
def classpath():
    """Kafka's jars. Maven fetches them once."""
    if not (shutil.which("java") and shutil.which("mvn")):
        raise UnavailableError("a real Kafka needs Java 17 or later and Maven on PATH")
    CLASSPATH.parent.mkdir(exist_ok=True)
    with FileLock(CLASSPATH.with_suffix(".lock")):
        if not CLASSPATH.exists() or CLASSPATH.stat().st_mtime < POM.stat().st_mtime:
            CLASSPATH.unlink(missing_ok=True)
            goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
            maven = ["mvn", "-B", "-q", "-f", POM, goal, f"-Dmdep.outputFile={CLASSPATH}"]
            subprocess.run(maven, check=True, stdout=sys.__stderr__)
        return CLASSPATH.read_text()


def java(main, *arguments):
    """The command that runs one of Kafka's programs."""
    return ["java", *JVM_FLAGS, "-cp", classpath(), main, *map(str, arguments)]


class KafkaClient:
    """Writes and reads a broker's topics as they are."""

    def __init__(self, address):
        self.address = address

    def client_config(self):
        return {"bootstrap.servers": self.address, "log_level": 0}

    def admin(self):
        """Keep it in a variable for as long as its futures are needed."""
        return AdminClient(self.client_config())

    def create_topic(self, name, partitions=4, config=None):
        admin = self.admin()
        admin.create_topics([NewTopic(name, partitions, config=config or {})])[name].result(30)

    def produce(self, topic, records):
        """Writes (key, value) pairs as they are, and waits until the broker has them."""
        errors = []
        options = {"partitioner": "murmur2_random", "enable.idempotence": True}
        producer = Producer(self.client_config() | options)
        for key, value in records:
            producer.produce(topic, value, key, on_delivery=lambda error, _: errors.append(error))
        assert producer.flush(60) == 0
        assert not any(errors), next(filter(None, errors))

    def read(self, topic):
        """Every message now in a topic, in order within each partition."""
        options = {"group.id": "reader", "enable.partition.eof": True, "fetch.wait.max.ms": 10}
        consumer = Consumer(self.client_config() | options | {"enable.auto.commit": False})
        try:
            unread = set(consumer.list_topics(topic, timeout=30).topics[topic].partitions)
            consumer.assign([TopicPartition(topic, partition, -2) for partition in unread])
            messages, deadline = [], time.monotonic() + 60
            while unread:
                assert time.monotonic() < deadline, f"could not read {topic} to its end"
                for message in consumer.consume(1000, 0.05):
                    if not message.error():
                        messages.append(message)
                    elif message.error().name() == "_PARTITION_EOF":
                        unread.discard(message.partition())
            return messages
        finally:
            consumer.close()


class KafkaServer(Server, KafkaClient):
    """`address` is a plain-text listener. `listeners` adds others, as {name: protocol}."""

    def __init__(self, folder, properties=None, listeners=None):
        super().__init__(folder)
        self.address = f"127.0.0.1:{self.port}"
        protocols = {"CONTROLLER": "PLAINTEXT", **(listeners or {})}
        self.addresses = {name: f"127.0.0.1:{free_port()}" for name in protocols}
        self.addresses["PLAINTEXT"], protocols["PLAINTEXT"] = self.address, "PLAINTEXT"
        own = {
            "log.dirs": self.folder / "data",
            "controller.quorum.voters": f"1@{self.addresses['CONTROLLER']}",
            "listeners": ",".join(f"{name}://{at}" for name, at in self.addresses.items()),
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
        }
        settings = PROPERTIES | own | (properties or {})
        self.config = self.folder / "server.properties"
        self.config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        storage = java("kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", self.config)
        formatted = subprocess.run(storage, capture_output=True, text=True)
        assert formatted.returncode == 0, formatted.stderr[-3000:]

    def command(self):
        return java("kafka.Kafka", self.config)

    def is_ready(self):
        return "Kafka Server started" in self.log.read_text()
