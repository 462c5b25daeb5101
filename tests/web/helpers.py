"""A running demo as the web tests use it, and a browser."""

import json
import shutil
import uuid
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from streamssl.cli import main
from streamssl.cli.demo import SAMPLE
from streamssl.inputs.parse import Parser
from streamssl.service.demo import running_demo
from streamssl.service.web.settings import WebSettings
from streamssl.settings import Settings
from tests.servers import UnavailableError

QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Reply(NamedTuple):
    status: int
    headers: dict
    text: str

    @property
    def json(self):
        assert self.status == 200, self.text
        return json.loads(self.text)


def call(url, path, method="GET", body=None, headers=None):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
    data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    try:
        connection.request(method, path, data, headers or {})
        response = connection.getresponse()
        return Reply(response.status, dict(response.headers), response.read().decode())
    finally:
        connection.close()


def sample(labels=True):
    """The bundled sample. Each record's `topic` is its true class."""
    records = map(json.loads, SAMPLE.read_text().splitlines())
    records = [{"id": record.get("url")} | record for record in records]
    return records if labels else [record | {"label": None} for record in records]


class Site:
    """Tests share one demo, and each works in a collection of its own."""

    def __init__(self, demo):
        self.demo, self.url = demo, demo.url
        self.redis = demo.connections.redis_client()

    def load(self, records, collection=None):
        collection = collection or f"c{uuid.uuid4().hex[:8]}"
        parser = Parser(collection=collection)
        self.demo.feed(parser.record(record, received=1.8e9) for record in records)
        self.demo.run(self.demo.daemon.settle())
        return collection

    def call(self, *arguments, **options):
        return call(self.url, *arguments, **options)

    def view(self, collection, view, method="GET", body=None, **query):
        return self.call(f"/api/collections/{collection}/{view}?{urlencode(query)}", method, body)

    def in_redis(self, collection, id):
        return json.loads(self.redis.get(self.demo.connections.keys.document(collection, id)))

    def run(self, *arguments):
        return CliRunner().invoke(main, [*arguments, "--url", self.url], catch_exceptions=False)


@contextmanager
def running_site():
    with running_demo(None, WebSettings(port=0), Settings(), {}) as demo:
        site = Site(demo)
        with site.redis:
            yield site


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if program is None:
        raise UnavailableError("the browser tests need chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET_BROWSER)
