"""The daemon behind its HTTP server."""

import logging
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

from streamssl.service.daemon import Daemon
from streamssl.service.web.server import serve_http
from streamssl.service.web.settings import WebSettings

log = logging.getLogger(__name__)


async def serve(
    daemon: Daemon, web: WebSettings, on_listening: Callable[[str], object] | None = None
) -> None:
    """Run until `daemon.stop()`. The server comes first, so that /readyz can say what is amiss."""
    async with serve_http(daemon, web) as url:
        log.info("The dashboard is at %s", url)
        if on_listening:
            on_listening(url)
        on_every_address = web.host in ("0.0.0.0", "::")
        own = f"http://{socket.gethostname()}:{urlsplit(url).port}" if on_every_address else url
        await daemon.run(own)
