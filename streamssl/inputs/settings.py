"""How the user's records are read."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from streamssl.inputs.parse import Parser
from streamssl.messages import DEFAULT_COLLECTION


class InputSettings(Struct, frozen=True, kw_only=True):
    field: Annotated[
        dict[str, str],
        Meta(description="Read a field from a column or JMESPath: text=Body. Repeatable."),
    ] = {}
    preset: Annotated[
        Literal["reddit", "hackernews", "mastodon", "debezium"] | None,
        Meta(description="Read this producer's own records."),
    ] = None
    collection: Annotated[
        str,
        Meta(description="The collection of messages that name none."),
    ] = DEFAULT_COLLECTION

    def parser(self) -> Parser:
        return Parser(self.field, self.preset, self.collection)


class FileSettings(InputSettings, frozen=True, kw_only=True):
    encoding: Annotated[
        str,
        Meta(description="The files' text encoding, such as cp1252 or utf-16."),
    ] = "utf-8"
