"""Where the HTTP server listens, and who may use it."""

import re
from ipaddress import ip_address
from typing import Annotated

from msgspec import Meta, Struct

DEFAULT_PORT = 8765
# The token travels in a header, and is too easy to guess below this length.
TOKEN_PATTERN = r"[!-~]{12,}"


class WebSettings(Struct, frozen=True, kw_only=True):
    """The daemon's HTTP server."""

    host: Annotated[
        str,
        Meta(description="The address of the dashboard. Any but loopback needs a token."),
    ] = "127.0.0.1"
    port: Annotated[
        int,
        Meta(ge=0, le=65535, description="The port of the dashboard; 0 picks a free one."),
    ] = DEFAULT_PORT
    token: Annotated[
        str | None,
        Meta(description="A secret that everything but health and metrics asks for."),
    ] = None

    def __post_init__(self) -> None:
        if self.token is None and not is_loopback(self.host):
            raise ValueError(
                f"the host {self.host!r} opens the dashboard to other machines, so it needs a "
                "token: set STREAMSSL_TOKEN, for example to the output of `openssl rand -hex 16`"
            )
        if self.token is not None and not re.fullmatch(TOKEN_PATTERN, self.token):
            raise ValueError("the token needs 12 or more ASCII characters, with no spaces")


def is_loopback(host: str) -> bool:
    """Whether only this machine can answer to `host`. No name is looked up."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
