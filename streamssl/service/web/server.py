"""Puts the routes together and listens."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from streamssl.inputs.values import MAX_ID_LENGTH, MAX_MESSAGE_BYTES
from streamssl.messages import RefusedError
from streamssl.service.daemon import Daemon
from streamssl.service.errors import NotReadyError
from streamssl.service.web.browsing import Browsing
from streamssl.service.web.export import Export
from streamssl.service.web.guard import add_safety_headers, guard
from streamssl.service.web.labelling import Labelling
from streamssl.service.web.monitor import Monitor
from streamssl.service.web.peers import Peers
from streamssl.service.web.predict import Predict
from streamssl.service.web.settings import WebSettings

STATIC = Path(__file__).parent / "static"
LONGEST_URL = 12 * MAX_ID_LENGTH + 1000  # a character of an id takes up to 12, percent-encoded
# Addresses that mean "all interfaces", and how this machine reaches them.
WILDCARDS = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


@asynccontextmanager
async def serve_http(daemon: Daemon, settings: WebSettings) -> AsyncIterator[str]:
    """Listens for as long as the block runs, and yields the dashboard's address."""
    app = application(daemon, settings.token)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, max_line_size=LONGEST_URL)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise OSError(
                f"cannot listen on {settings.host} port {settings.port} ({error.strerror}): "
                "choose another with --port or --host"
            ) from None
        host = WILDCARDS.get(settings.host, settings.host)
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def application(daemon: Daemon, token: str | None) -> web.Application:
    peers = Peers(daemon, token)
    monitor, browsing = Monitor(daemon, peers), Browsing(daemon)
    labelling, export = Labelling(daemon), Export(daemon, peers)
    app = web.Application(
        middlewares=[guard(token), explain_failures], client_max_size=MAX_MESSAGE_BYTES
    )
    app.on_response_prepare.append(add_safety_headers)
    app.cleanup_ctx.extend([peers.connected, monitor.sampling])
    collection = "/api/collections/{collection}"
    app.add_routes(
        [
            web.get("/", page),
            web.static("/static", STATIC),
            web.get("/healthz", monitor.healthz),
            web.get("/readyz", monitor.readyz),
            web.get("/metrics", monitor.metrics),
            web.get("/api/status", monitor.status),
            web.post("/predict", Predict(daemon).predict),
            web.get(f"{collection}/overview", browsing.overview),
            web.get(f"{collection}/map", browsing.map),
            web.get(f"{collection}/documents", browsing.documents),
            web.get(f"{collection}/review", browsing.review),
            web.get(f"{collection}/document", peers.wherever_held(browsing.document)),
            web.put(f"{collection}/label", peers.wherever_held(labelling.put)),
            web.delete(f"{collection}/label", peers.wherever_held(labelling.retract)),
            web.get(f"{collection}/export", export.results),
            web.get(f"{collection}/labels", export.labels),
        ]
    )
    return app


async def page(request: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html")


@web.middleware
async def explain_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Every failure that the caller can act on is one line of plain text."""
    try:
        return await handler(request)
    except (RefusedError, msgspec.DecodeError) as error:
        raise web.HTTPBadRequest(text=str(error)) from None
    except NotReadyError as error:
        raise web.HTTPServiceUnavailable(text=f"the daemon is not ready: {error}") from None
