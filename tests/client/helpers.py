"""Runs the installed command, as a user would."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from urllib.error import HTTPError, URLError
from urllib.request import urlopen

from msgspec import structs

from tests.servers import free_port, wait_until

STREAMSSL = [sys.executable, "-m", "streamssl"]
POSTS = [
    {"id": "a1", "text": "the telescope shows the rings of Saturn", "label": "astronomy"},
    {"id": "a2", "text": "Saturn and Jupiter through a small telescope"},
    {"id": "b1", "text": "knead the dough and bake the bread", "label": "baking"},
    {"id": "b2", "text": "bread dough needs flour, yeast and a hot oven"},
]


def environment(connections=None):
    """This process's variables, with `connections` as the only STREAMSSL_* among them."""
    settings = structs.asdict(connections) if connections else {}
    own = {f"STREAMSSL_{name.upper()}": str(value) for name, value in settings.items() if value}
    return {key: value for key, value in os.environ.items() if "STREAMSSL_" not in key} | own


def streamssl(*arguments, connections=None, input=None):
    command = [*STREAMSSL, *map(str, arguments)]
    return subprocess.run(
        command, env=environment(connections), input=input, capture_output=True, text=True
    )


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parsed(output):
    return [json.loads(line) for line in output.splitlines()]


def readiness(url):
    """The text of /readyz, which is empty until the server listens."""
    try:
        with urlopen(f"{url}/readyz", timeout=30) as reply:
            return reply.status, reply.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()
    except URLError:
        return 0, ""


@contextmanager
def running_daemon(connections, folder, *arguments, ready=True):
    """Yields the address of `streamssl run`. Its log is in `folder`/log."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [*STREAMSSL, "run", "--data-dir", folder / "data", "--port", str(port), *arguments]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, env=environment(connections), stdout=log, stderr=log)
    try:
        if ready:
            wait_until(lambda: process.poll() is not None or readiness(url)[0] == 200, 200, 0.2)
            assert process.poll() is None, (folder / "log").read_text()
        yield url
    finally:
        process.kill()
        process.wait()
