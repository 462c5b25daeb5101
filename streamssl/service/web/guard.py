"""Keeps other machines and other websites away from the documents."""

import hmac
from base64 import b64decode

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

from streamssl.service.web.settings import is_loopback

OPEN_PATHS = frozenset({"/healthz", "/readyz", "/metrics"})

SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(token: str | None) -> Middleware:
    """Refuses a request from another site, and one without the token where there is a token."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if is_from_another_site(request):
            raise web.HTTPForbidden(text="requests from other websites are refused")
        if token is None:
            # A website can point its own name at 127.0.0.1, but the browser then sends that name.
            if not is_loopback(host_name(request)):
                raise web.HTTPForbidden(
                    text="use 127.0.0.1 or localhost, or set a token to serve under another name"
                )
        elif request.path not in OPEN_PATHS and not hmac.compare_digest(
            offered_token(request), token.encode()
        ):
            raise web.HTTPUnauthorized(
                text="the token is missing or wrong: set STREAMSSL_TOKEN to the daemon's, "
                "or give it as the password in a browser",
                headers={hdrs.WWW_AUTHENTICATE: 'Basic realm="streamssl"'},
            )
        return await handler(request)

    return check


async def add_safety_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(SAFETY_HEADERS)


def is_from_another_site(request: web.Request) -> bool:
    origin = request.headers.get(hdrs.ORIGIN)
    if origin is not None and origin.partition("://")[2].lower() != request.host.lower():
        return True
    # An image or a script carries no Origin. A link to the page itself is harmless.
    site = request.headers.get("Sec-Fetch-Site", "none")
    return site not in ("same-origin", "none") and request.path != "/"


def host_name(request: web.Request) -> str:
    try:
        return request.url.host or ""
    except ValueError:
        return ""


def offered_token(request: web.Request) -> bytes:
    """A program's bearer token, or the password from a browser's sign-in box."""
    scheme, _, value = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    try:
        if scheme.lower() == "basic":
            return b64decode(value).partition(b":")[2]
        return value.encode() if scheme.lower() == "bearer" else b""
    except ValueError:
        return b""
