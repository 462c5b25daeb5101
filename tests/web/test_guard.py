"""Who may use the server. It listens on loopback throughout, with a daemon that never starts."""

import asyncio
from base64 import b64encode

import pytest

from streamssl.inputs.parse import Parser
from streamssl.service.config import DaemonSettings
from streamssl.service.connections import Connections
from streamssl.service.daemon import Daemon
from streamssl.service.web.remote import Remote, RemoteError, RemoteSettings
from streamssl.service.web.server import serve_http
from streamssl.service.web.settings import WebSettings
from streamssl.settings import Settings
from tests.web.helpers import call

TOKEN = "correct-horse-battery"
PRIVATE = [
    ("GET", "/"),
    ("GET", "/static/app.js"),
    ("GET", "/api/status"),
    ("GET", "/api/collections/default/export"),
    ("PUT", "/api/collections/default/label?id=1"),
    ("POST", "/predict"),
]


@pytest.fixture
def daemon(tmp_path):
    return Daemon(DaemonSettings(data_dir=str(tmp_path)), Connections(), Settings(), {}, Parser())


@pytest.fixture
def served(daemon):
    """Returns `use(url)`, called while the server listens."""

    async def serve(use, token):
        async with serve_http(daemon, WebSettings(port=0, token=token)) as url:
            return await asyncio.to_thread(use, url)

    return lambda use, token=None: asyncio.run(serve(use, token))


@pytest.fixture
def ask(served):
    return lambda *request, token=None, **options: served(
        lambda url: call(url, *request, **options), token
    )


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "localhost.example.com"])
def test_any_address_but_loopback_needs_a_token(host):
    with pytest.raises(ValueError, match="STREAMSSL_TOKEN"):
        WebSettings(host=host)
    assert WebSettings(host=host, token=TOKEN).host == host


@pytest.mark.parametrize("token", ["", "short", "twelve letters with spaces"])
def test_a_weak_token_is_refused(token):
    with pytest.raises(ValueError, match="12 or more"):
        WebSettings(token=token)


@pytest.mark.parametrize(("method", "path"), PRIVATE)
@pytest.mark.parametrize("authorization", ["", "Bearer wrong", "Bearer é", "Basic ?é", TOKEN])
def test_everything_private_needs_the_token(ask, method, path, authorization):
    reply = ask(path, method, headers={"Authorization": authorization}, token=TOKEN)
    assert reply.status == 401
    assert reply.headers["WWW-Authenticate"].startswith("Basic")


@pytest.mark.parametrize(
    "authorization", [f"Bearer {TOKEN}", "Basic " + b64encode(f"me:{TOKEN}".encode()).decode()]
)
def test_the_token_opens_it_under_any_name(ask, authorization):
    headers = {"Authorization": authorization, "Host": "labels.example.com"}
    assert ask("/", headers=headers, token=TOKEN).status == 200


def test_health_and_metrics_need_no_token(ask):
    assert ask("/healthz", token=TOKEN)[::2] == (200, "ok\n")
    assert ask("/readyz", token=TOKEN)[::2] == (503, "starting\n")
    assert "streamssl_ready 0.0" in ask("/metrics", token=TOKEN).text


def test_commands_send_the_token_and_say_when_it_is_wrong(served):
    def status(token):
        return served(lambda url: Remote(RemoteSettings(url=url, token=token)).status(), TOKEN)

    assert (status(TOKEN).unready, status(TOKEN).collections) == (["starting"], None)
    with pytest.raises(RemoteError, match="STREAMSSL_TOKEN"):
        status(None)


@pytest.mark.parametrize(("method", "path"), [*PRIVATE, ("GET", "/metrics")])
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example.com:8765"},
        {"Host": "127.0.0.1.example.com"},
        {"Host": "[:"},
        {"Origin": "https://example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_websites_are_refused(ask, method, path, headers):
    assert ask(path, method, headers=headers).status == 403


def test_another_website_may_link_to_the_page_and_no_more(ask):
    headers = {"Sec-Fetch-Site": "cross-site"}
    assert ask("/api/status", headers=headers).status == 403
    page = ask("/", headers=headers)
    assert page.status == 200
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize("host", ["localhost:9000", "[::1]:9000"])
def test_a_forwarded_port_works(ask, host):
    assert ask("/api/status", headers={"Host": host, "Origin": f"http://{host}"}).status == 200


def test_a_stuck_pipeline_fails_the_health_check(ask, monkeypatch):
    monkeypatch.setattr("streamssl.service.daemon.STUCK_SECONDS", -1)
    reply = ask("/healthz")
    assert reply.status == 503 and "writer" in reply.text
    assert "streamssl_healthy 0.0" in ask("/metrics").text


def test_a_view_says_what_the_daemon_waits_for(ask):
    reply = ask("/api/collections/default/map")
    assert (reply.status, reply.text) == (503, "the daemon is not ready: starting")


def test_a_busy_port_is_named(daemon):
    async def serve_twice():
        async with serve_http(daemon, WebSettings(port=0)) as url:
            again = WebSettings(port=int(url.rpartition(":")[2]))
            async with serve_http(daemon, again):
                pass

    with pytest.raises(OSError, match="choose another with --port"):
        asyncio.run(serve_twice())
