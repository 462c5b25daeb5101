"""The daemon's own settings."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct


class FolderSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Where the daemon keeps its work."""

    data_dir: Annotated[str, Meta(description="The folder of the store and the snapshot.")] = (
        "streamssl-data"
    )

    @property
    def folder(self) -> Path:
        return Path(self.data_dir).expanduser()


class DaemonSettings(FolderSettings, frozen=True, kw_only=True):
    """What the daemon reads, and with whom."""

    topic: Annotated[
        tuple[Annotated[str, Meta(pattern=r"\A[A-Za-z0-9._-]{1,249}\Z")], ...],
        Meta(description="A topic of your own to read documents from as well. Repeatable."),
    ] = ()
    partitions: Annotated[
        int, Meta(gt=0, description="Partitions of each topic that the daemon creates.")
    ] = 12
    snapshot_interval: Annotated[
        float, Meta(gt=0, description="Seconds between snapshots, which make a restart fast.")
    ] = 300.0
    session_timeout: Annotated[
        float,
        Meta(ge=1, le=300, description="Seconds of silence after which Kafka gives a daemon up."),
    ] = 10.0
    scale_out: Annotated[
        bool, Meta(description="Share the documents among all daemons that have this flag.")
    ] = False
    advertise: Annotated[
        Annotated[str, Meta(pattern=r"\Ahttps?://")] | None,
        Meta(description="With --scale-out, the URL at which the other workers reach this one."),
    ] = None
