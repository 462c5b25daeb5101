"""A server in a child process, which can be stopped and started again at the same address."""

import contextlib
import random
import socket
import subprocess
import time
from pathlib import Path


class UnavailableError(RuntimeError):
    """This machine lacks a program that the server needs."""


def free_port():
    """A port below the range of outgoing connections, so that none takes it during a restart."""
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def wait_until(condition, timeout=60.0, interval=0.05):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition.__qualname__} was still false after {timeout} s")
        time.sleep(interval)
    return value


class Server:
    """Subclasses give `command()` and `is_ready()`. As a context manager it starts and ends."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "server.log"
        self.port = free_port()
        self.process = None

    def start(self):
        """Starts the server, unless it is running, and waits until it answers."""
        if self.process:
            return
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command(), stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT
            )
        try:
            wait_until(lambda: self.process.poll() is not None or self.is_ready(), timeout=180)
            if self.process.poll() is not None:
                raise RuntimeError(f"the server ended at once:\n{self.log.read_text()[-3000:]}")
        except BaseException:
            self.stop()
            raise

    def stop(self):
        """Kills the server, as an outage would. Its files stay."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
