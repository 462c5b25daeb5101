"""`Client`: sends messages to a daemon through Kafka, and reads its results from Redis."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

import msgspec
from redis import AuthenticationError, Redis, RedisError

from streamssl.inputs.parse import Parser
from streamssl.inputs.values import collection_name, identifier
from streamssl.messages import DEFAULT_COLLECTION, Retraction
from streamssl.results import Result
from streamssl.service.client.sender import Sender
from streamssl.service.connections import Connections

_decode = msgspec.json.Decoder(Result).decode


class Client:
    """One collection of a running daemon.

        with Client(broker="127.0.0.1:9092", redis="redis://127.0.0.1:6379") as client:
            client.send([{"id": "p7", "text": "Saturn's rings are edge-on this year"}])
            client.label("p7", "astronomy")
            client.get("p7")  # None until the daemon has published it

    The keywords are the fields of `Connections`. Each server is contacted on first use, so a
    program that only reads needs no Kafka. A method that writes returns once Kafka has its
    messages. A bad message raises RefusedError, and a server's failure ConnectionError.
    """

    def __init__(self, *, collection: str = DEFAULT_COLLECTION, **connections: Any) -> None:
        self.collection = collection_name(collection)
        self._connections = msgspec.convert(connections, Connections)
        self._parser = Parser(collection=collection)
        self._redis: Redis = self._connections.redis_client()

    def send(self, records: Mapping[str, Any] | Iterable[Mapping[str, Any]]) -> None:
        """Send one record or many: documents, edits, deletions or label messages."""
        sender = self._sender
        try:
            for record in [records] if isinstance(records, Mapping) else records:
                if message := self._parser.record(record, received=time.time()):
                    sender.send(message)
        finally:  # the records before a bad one are delivered
            sender.flush()

    def label(self, id: str | int, label: str | int | None) -> None:
        """Give a document a label, over any that it carries. None overrides with no label."""
        self.send({"id": id, "label": label})

    def retract(self, id: str | int) -> None:
        """Take back a call of `label`."""
        self._sender.send(Retraction(id=identifier(id), collection=self.collection))
        self._sender.flush()

    def delete(self, id: str | int) -> None:
        self.send({"id": id, "deleted": True})

    def get(self, id: str | int) -> Result | None:
        """A document's result, or None if it is deleted or not yet published."""
        return self.get_many([id])[0]

    def get_many(self, ids: Iterable[str | int]) -> list[Result | None]:
        """The results of several documents, in one round trip."""
        keys = [self._connections.keys.document(self.collection, identifier(id)) for id in ids]
        with self._reading():
            values: Any = self._redis.mget(keys) if keys else []
        return [None if value is None else _decode(value) for value in values]

    def latest(self, label: str, count: int = 100) -> list[str]:
        """The ids of a class's newest documents, newest first. Spell it as the results do."""
        key = self._connections.keys.members(self.collection, label)
        with self._reading():
            ids: Any = self._redis.zrevrange(key, 0, count - 1) if count > 0 else []
        return [id.decode() for id in ids]

    def close(self) -> None:
        self._redis.close()
        vars(self).pop("_sender", None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _sender(self) -> Sender:
        return Sender(self._connections)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except RedisError as error:
            login = isinstance(error, AuthenticationError)
            hint = "Check STREAMSSL_REDIS_PASSWORD." if login else "Check --redis."
            address = self._connections.redis_address
            raise ConnectionError(f"Cannot read Redis at {address} ({error}). {hint}") from error
