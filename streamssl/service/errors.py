"""The ways in which the daemon declines to go on."""


class NotReadyError(RuntimeError):
    """The daemon cannot answer yet. The text says what it is waiting for."""


class FatalError(RuntimeError):
    """The daemon must stop until somebody acts. The text says what to do."""


class StoppingError(NotReadyError):
    """Work was cut short."""

    def __init__(self) -> None:
        super().__init__("the daemon is stopping")


class OustedError(Exception):
    """Another worker has taken over one of this worker's shards."""
