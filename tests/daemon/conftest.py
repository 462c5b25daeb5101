import pytest

from tests.daemon.daemons import PARTITIONS, DaemonProcess, DaemonThread
from tests.daemon.stream import Stream


@pytest.fixture
def stream(kafka, connections):
    for name in ("documents", "labels"):
        kafka.create_topic(connections.topic(name), PARTITIONS)
    return Stream(kafka, connections)


def _starter(kind, connections, tmp_path):
    started = []

    def start(*arguments, folder="data", **keywords):
        started.append(kind(connections, tmp_path / folder, *arguments, **keywords))
        return started[-1]

    yield start
    for daemon in started:
        daemon.kill()


@pytest.fixture
def start(connections, tmp_path):
    """Starts a daemon on a thread."""
    yield from _starter(DaemonThread, connections, tmp_path)


@pytest.fixture
def launch(connections, tmp_path):
    """Starts a daemon in a process."""
    yield from _starter(DaemonProcess, connections, tmp_path)
