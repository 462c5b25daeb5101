"""A seeded stream of posts, and checks that Redis, the topics and the stores all agree with it."""

import json
import random
from collections import defaultdict
from contextlib import closing

from streamssl.inputs.keys import encode_key
from streamssl.messages import Document, Label
from streamssl.service.pulse import Pulse
from streamssl.service.state import State
from streamssl.service.stats import Stats
from streamssl.settings import Settings
from tests.servers import wait_until

WORDS = {
    "astronomy": "star planet orbit comet telescope galaxy moon asteroid nebula eclipse",
    "cooking": "oven flour garlic butter recipe sauce onion bake simmer pepper",
    "football": "goal striker referee penalty league keeper match stadium tackle coach",
}


class Stream:
    """Sends messages, and remembers what they should add up to."""

    def __init__(self, kafka, connections, seed=0):
        self.kafka, self.connections = kafka, connections
        self.redis = connections.redis_client()
        self.random = random.Random(seed)
        self.texts, self.topics, self.labels, self.overrides = {}, {}, {}, {}
        self.made = 0

    def post(self, id, topic, label=None):
        words = self.random.choices(WORDS[topic].split(), k=8)
        self.texts[id] = " ".join([*words, f"no{self.made}"])
        self.topics[id] = topic
        self.made += 1
        if label:
            self.labels[id] = label
        return id, {"id": id, "text": self.texts[id], "label": label}

    def add(self, count):
        """New posts. The first two of each topic are labelled."""
        posts = []
        for _ in range(count):
            topic = list(WORDS)[self.made % len(WORDS)]
            posts.append(self.post(f"p{self.made}", topic, topic if self.made < 6 else None))
        self.send("documents", posts)

    def delete(self, ids):
        for id in ids:
            del self.texts[id]
            self.labels.pop(id, None)
        self.send("documents", [(id, None) for id in ids])

    def label(self, labels):
        """A label of None retracts."""
        self.overrides = {id: label for id, label in (self.overrides | labels).items() if label}
        self.send("labels", [(id, to and {"id": id, "label": to}) for id, to in labels.items()])

    def churn(self, count):
        """New posts, with a tenth as many edits and deletes, and a label and a retraction."""
        self.add(count)
        chosen = self.random.sample(self.unlabelled(), 2 * (count // 10) + 1)
        edited, deleted, labelled = chosen[1::2], chosen[2::2], chosen[0]
        self.send("documents", [self.post(id, self.random.choice(list(WORDS))) for id in edited])
        self.delete(deleted)
        retracted = dict.fromkeys(list(self.overrides)[:-3])
        self.label(retracted | {labelled: self.topics[labelled]})

    def unlabelled(self):
        return [id for id in self.texts if id not in self.labels and id not in self.overrides]

    def send(self, topic, records):
        encoded = [(encode_key("default", id), body and json.dumps(body)) for id, body in records]
        self.kafka.produce(self.connections.topic(topic), encoded)

    def given(self):
        return {id: to for id, to in (self.labels | self.overrides).items() if id in self.texts}

    def results(self):
        keys = list(self.redis.scan_iter(self.connections.keys.document("default", "*"), 5000))
        results = map(json.loads, filter(None, self.redis.mget(keys)))
        return {result["id"]: result for result in results}

    def has_arrived(self):
        results = self.results()
        given = {id: r["label"] for id, r in results.items() if r["source"] == "given"}
        return results.keys() == self.texts.keys() and given == self.given()

    def wait(self, timeout=90):
        wait_until(self.has_arrived, timeout, interval=0.1)

    def accuracy(self):
        results = self.results()
        return sum(results[id]["label"] == self.topics[id] for id in self.texts) / len(self.texts)

    def check(self, *folders, owns=lambda folder, id: True, settings=Settings()):  # noqa: B008
        """With the daemons stopped: stores, engines, Redis and the changes topic all agree."""
        assert self.has_arrived()
        results = self.results()
        self.check_sets(results)
        self.check_changes(results)
        texts, published = [], {}
        for folder in folders:
            state = State(folder, settings, {}, Stats(), Pulse())
            with closing(state.store):
                facts = [fact for batch in state.store.since(0) for fact in batch]
            assert {f.id: f.label for f in facts if isinstance(f, Label)} == self.overrides
            texts += [
                (f.id, f.text) for f in facts if isinstance(f, Document) and owns(folder, f.id)
            ]
            collection = state.engine.collections["default"]
            assert collection.given_labels() == self.given()
            published |= {
                r.id: (r.label, r.source) for r in collection.results() if owns(folder, r.id)
            }
        assert sorted(texts) == sorted(self.texts.items())
        assert published == {id: (r["label"], r["source"]) for id, r in results.items()}

    def check_sets(self, results):
        keys, expected = self.connections.keys, defaultdict(set)
        for id, result in results.items():
            if result["label"]:
                expected[keys.members("default", result["label"]).encode()].add(id.encode())
        sets = self.redis.scan_iter(keys.members("default", "*"), 5000)
        assert {key: set(self.redis.zrange(key, 0, -1)) for key in sets} == expected

    def check_changes(self, results):
        changes = self.kafka.read(self.connections.topic("changes"))
        last = {change.key().decode(): change.value() for change in changes}
        said = {id: json.loads(value) for id, value in last.items() if value}
        assert {id: (r["label"], r["source"]) for id, r in said.items()} == {
            id: (r["label"], r["source"]) for id, r in results.items()
        }
