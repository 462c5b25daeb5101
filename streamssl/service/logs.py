"""Logs on standard error: readable, or one JSON object a line."""

import json
import logging
from datetime import UTC, datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

# Shown in full at the debug level only. In an outage aiokafka logs dozens of errors a second,
# while the daemon gives the cause once.
KAFKA_LIBRARIES = {"aiokafka": logging.CRITICAL, "faust": logging.WARNING, "mode": logging.WARNING}


class LogSettings(Struct, frozen=True, kw_only=True):
    """How the daemon logs."""

    log_format: Annotated[
        Literal["text", "json"],
        Meta(description="text for people, or json for a log collector."),
    ] = "text"
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"],
        Meta(description="The least severe level to log; debug adds Kafka's client."),
    ] = "info"


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%d %H:%M:%S")

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def printable(text: str) -> str:
    """Escapes control characters, so that users' text cannot forge a line or steer a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def configure_logs(settings: LogSettings) -> None:
    """Sends all of the process's logs and warnings to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if settings.log_format == "json" else TextFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.getLogger("streamssl").setLevel(level)
    for name, usual in KAFKA_LIBRARIES.items():
        logging.getLogger(name).setLevel(
            logging.INFO if level == logging.DEBUG else max(level, usual)
        )
