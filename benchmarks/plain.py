"""The plain design: one message at a time, one SciPy sweep over the whole graph, one HSET.

It is given every advantage that the design allows. Its graph is built beforehand, untimed, in
arrays that need no copying; it writes only the new document's result; and it stores nothing.
"""

import json
import time

import hnswlib
import numpy as np
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from scipy.sparse import csr_array

from streamssl.features.static import StaticEncoder

NEIGHBOURS = 10
ALPHA = 0.99
TIMED = 300


class PlainLabeller:
    def __init__(self, messages, size):
        """Builds the graph of the first `size` messages, with room for the rest."""
        room = len(messages)
        self.encoder = StaticEncoder()
        self.index = hnswlib.Index("cosine", self.encoder.dimensions)
        self.index.init_index(room, M=16, ef_construction=64)
        self.classes = sorted({message["label"] for message in messages if "label" in message})
        self.given = np.zeros((room, len(self.classes)), np.float32)
        self.scores = self.given.copy()
        self.neighbours = np.zeros((room, NEIGHBOURS), np.int32)
        self.weights = np.zeros((room, NEIGHBOURS), np.float32)
        self.degrees = np.full(room, 1e-9, np.float32)
        self.size = 0
        for start in range(0, size, 5000):
            self.insert(messages[start : min(size, start + 5000)])

    def insert(self, messages):
        new = np.arange(self.size, self.size + len(messages))
        vectors = self.encoder.encode([message["text"][:4000] or "." for message in messages])
        self.index.add_items(vectors, new)
        found, distances = self.index.knn_query(vectors, NEIGHBOURS + 1)
        self.neighbours[new], self.weights[new] = found[:, 1:], np.exp(-distances[:, 1:])
        self.degrees[new] += self.weights[new].sum(axis=1)
        np.add.at(self.degrees, self.neighbours[new], self.weights[new])
        for node, message in zip(new, messages, strict=True):
            if "label" in message:
                self.given[node, self.classes.index(message["label"])] = 1
        self.size += len(messages)

    def sweep(self):
        """F ← α D^-½ (A + Aᵀ) D^-½ F + (1 − α) Y"""
        n = self.size
        starts = np.arange(0, NEIGHBOURS * n + 1, NEIGHBOURS, dtype=np.int32)
        edges = csr_array((self.weights[:n].ravel(), self.neighbours[:n].ravel(), starts), (n, n))
        scale = self.degrees[:n, None] ** -0.5
        scaled = scale * self.scores[:n]
        spread = scale * (edges @ scaled + edges.T @ scaled)
        self.scores[:n] = ALPHA * spread + (1 - ALPHA) * self.given[:n]

    def label(self, message):
        self.insert([message])
        self.sweep()
        return self.classes[self.scores[self.size - 1].argmax()]


def rate(messages, size, connections):
    """Posts a second, from Kafka to Redis, for the posts that follow the first `size`."""
    labeller = PlainLabeller(messages, size)
    producer = Producer(connections.producer_config())
    for message in messages[size : size + TIMED + 1]:
        producer.produce("plain", json.dumps(message), partition=0)
    producer.flush()
    consumer = Consumer(connections.kafka_config() | {"group.id": "plain"})
    consumer.assign([TopicPartition("plain", 0, OFFSET_BEGINNING)])
    redis = connections.redis_client()
    finished = []
    for _ in range(TIMED + 1):
        message = json.loads(consumer.poll(30).value())
        redis.hset(f"plain:{message['id']}", "label", labeller.label(message))
        finished.append(time.perf_counter())
    consumer.close()
    return TIMED / (finished[-1] - finished[0])
