"""Label a stream of documents from a handful of examples."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamssl.labeler import Labeler
    from streamssl.messages import RefusedError
    from streamssl.results import Result
    from streamssl.service.client import Client
    from streamssl.settings import Settings

__all__ = ["Client", "Labeler", "RefusedError", "Result", "Settings"]
_HOMES = {
    "Client": "service.client",
    "Labeler": "labeler",
    "RefusedError": "messages",
    "Result": "results",
    "Settings": "settings",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `streamssl --help` loads neither numba nor Kafka."""
    if name not in _HOMES:
        raise AttributeError(f"module 'streamssl' has no attribute {name!r}")
    return getattr(import_module(f"streamssl.{_HOMES[name]}"), name)
