"""Fixtures for real servers."""

import contextlib
import os
import uuid

import pytest

from streamssl.service.connections import Connections
from tests.servers import KafkaServer, RedisServer, UnavailableError


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    """A server that this machine cannot run skips its tests, but never in CI."""
    try:
        return (yield)
    except UnavailableError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def kafka_server(tmp_path_factory):
    """One broker for all the tests of this process. Tests ask for `kafka` instead."""
    with KafkaServer(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture
def kafka(kafka_server):
    """A running broker. A test may stop and start it, and may leave it stopped."""
    kafka_server.start()
    return kafka_server


@pytest.fixture
def redis_server(tmp_path_factory):
    """An empty Redis of the test's own."""
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    with server, contextlib.closing(server.client):
        yield server


@pytest.fixture
def connections(kafka, redis_server):
    """Both servers, with topics and a consumer group that no other test uses."""
    prefix = f"test-{uuid.uuid4().hex[:8]}"
    return Connections(broker=kafka.address, redis=redis_server.url, prefix=prefix)
