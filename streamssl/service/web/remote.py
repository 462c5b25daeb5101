"""Calls a running daemon's HTTP API, for the commands that need its state."""

from collections.abc import Iterator
from http.client import HTTPException, InvalidURL
from typing import Annotated, TypeVar
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import ProxyHandler, Request, build_opener

import msgspec
from msgspec import Meta, Struct

from streamssl.messages import DEFAULT_COLLECTION
from streamssl.service.web.settings import DEFAULT_PORT
from streamssl.service.web.status import Status

T = TypeVar("T")
TIMEOUT_SECONDS = 60


class RemoteError(OSError):
    """The daemon could not be reached, or refused. The text says what to do."""


class RemoteSettings(Struct, frozen=True, kw_only=True):
    """Where a running daemon answers."""

    url: Annotated[
        str,
        Meta(pattern="^https?://", description="The address of the daemon's dashboard."),
    ] = f"http://127.0.0.1:{DEFAULT_PORT}"
    token: Annotated[str | None, Meta(description="The daemon's token, if it has one.")] = None


class RemoteCollection(RemoteSettings, frozen=True, kw_only=True):
    """One collection of a running daemon."""

    collection: Annotated[str, Meta(description="The documents' collection.")] = DEFAULT_COLLECTION

    def path(self, view: str, **query: str) -> str:
        return f"/api/collections/{quote(self.collection, safe='')}/{view}?{urlencode(query)}"


class Remote:
    def __init__(self, settings: RemoteSettings) -> None:
        self.url = settings.url.rstrip("/")
        self.token = settings.token
        # A proxy from the environment would see the token and the documents.
        self.opener = build_opener(ProxyHandler({}))

    def status(self) -> Status:
        return self.fetch("/api/status", Status)

    def fetch(self, path: str, reply: type[T], body: object = None) -> T:
        """GETs `path`, or POSTs `body` to it."""
        return self._decode(b"".join(self._lines(path, body)), reply)

    def stream(self, path: str, reply: type[T]) -> Iterator[T]:
        """GETs a reply in JSON Lines."""
        return (self._decode(line, reply) for line in self._lines(path, None))

    def _decode(self, data: bytes, reply: type[T]) -> T:
        try:
            return msgspec.json.decode(data, type=reply)
        except msgspec.DecodeError as error:
            raise RemoteError(
                f"{self.url} does not answer like this version of streamssl ({error}): check --url"
            ) from None

    def _lines(self, path: str, body: object) -> Iterator[bytes]:
        data = None if body is None else msgspec.json.encode(body)
        try:
            request = Request(self.url + path, data)
            if self.token:
                request.add_unredirected_header("Authorization", f"Bearer {self.token.strip()}")
            with self.opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                # Unlike iteration, read1 raises when the reply is cut short.
                rest = b""
                while chunk := response.read1():
                    *lines, rest = (rest + chunk).split(b"\n")
                    yield from lines
                if rest:
                    yield rest
        except HTTPError as error:
            raise RemoteError(error.readline(500).decode(errors="replace").strip()) from None
        except (InvalidURL, ValueError):  # their own text would repeat the token
            raise RemoteError("--url or --token is malformed; a URL is http://HOST:PORT") from None
        except HTTPException:
            raise RemoteError(f"the reply from {self.url} broke off: see its log") from None
        except OSError as error:
            raise RemoteError(
                f"no daemon answers at {self.url} ({getattr(error, 'reason', error)}): "
                "start `streamssl run` or `streamssl demo`, or give its address with --url"
            ) from None
