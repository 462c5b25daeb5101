"""The daemon on a thread of the test's process, which starts fast, or in a process of its own."""

import asyncio
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

from streamssl.inputs.parse import Parser
from streamssl.service.background import spawn
from streamssl.service.config import DaemonSettings
from streamssl.service.daemon import Daemon
from streamssl.settings import Settings
from tests.servers import free_port, wait_until

SESSION_TIMEOUT = 4
PARTITIONS = 4


class DaemonThread:
    def __init__(self, connections, folder, settings=None, parser=None, **own):
        self.folder = folder
        own = {"partitions": PARTITIONS, "session_timeout": SESSION_TIMEOUT} | own
        self.daemon = Daemon(
            DaemonSettings(data_dir=str(folder), **own),
            connections,
            settings or Settings(),
            {},
            parser or Parser(),
        )
        self.stats = self.daemon.stats
        self.ended = spawn(lambda: asyncio.run(self.daemon.run()), "daemon")

    def wait(self, condition):
        """Fails at once, with the daemon's own error, if that has ended."""
        wait_until(lambda: self.ended.done() or condition())
        assert not self.ended.done(), self.ended.result()

    def ready(self):
        self.wait(lambda: not self.daemon.unready())
        return self

    def unready(self, reason):
        self.wait(lambda: reason in " ".join(self.daemon.unready()))

    def noticed(self, text):
        return any(text in notice for notice in list(self.stats.notices))

    def stop(self):
        self.daemon.stop()
        self.ended.result(15)

    def partitions(self):
        return len(self.stats.offsets)

    def given_labels(self):
        def ask(engine, _):
            return engine.collections and engine.collections["default"].given_labels()

        return self.daemon.settled and asyncio.run(self.daemon.call(ask))

    def settle(self):
        self.wait(lambda: self.daemon.settled and not any(self.stats.lag.values()))
        asyncio.run(self.daemon.settle())

    def settle_and_stop(self, stream):
        self.wait(stream.has_arrived)
        self.settle()
        self.stop()

    def kill(self):
        self.daemon.stop()
        self.ended.exception(15)


class DaemonProcess:
    """`streamssl run`. `fault` names one of those in faulty.py."""

    def __init__(self, connections, folder, *flags, fault=None):
        self.folder, self.log = Path(folder), Path(f"{folder}.log")
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        settings = {
            "broker": connections.broker,
            "redis": connections.redis,
            "prefix": connections.prefix,
            "data-dir": folder,
            "port": port,
            "partitions": PARTITIONS,
            "session-timeout": SESSION_TIMEOUT,
        }
        program = ["tests.daemon.faulty", fault] if fault else ["streamssl"]
        arguments = [f"--{name}={value}" for name, value in settings.items()]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", *program, "run", *arguments, *flags],
                stderr=log,
                cwd=Path(__file__).parents[2],
            )

    def get(self, path):
        """The status and the body. The status is None while nothing listens."""
        try:
            with urllib.request.urlopen(self.url + path, timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return None, ""

    def metric(self, name):
        """The sum of a Prometheus metric over its labels."""
        lines = self.get("/metrics")[1].splitlines()
        return sum(
            float(line.split()[-1]) for line in lines if line.startswith(f"streamssl_{name}")
        )

    def wait(self, condition, timeout=120):
        wait_until(lambda: self.process.poll() is not None or condition(), timeout, interval=0.1)
        assert self.process.poll() is None, self.log.read_text()[-3000:]

    def ready(self):
        self.wait(lambda: self.get("/readyz")[0] == 200)
        return self

    def partitions(self):
        return self.metric("assigned_partitions")

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(15) == 0, self.log.read_text()[-3000:]

    def kill(self):
        self.process.kill()
        self.process.wait()
