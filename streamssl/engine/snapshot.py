"""An engine's state as plain arrays, and back."""

from typing import Any

import msgspec
import numpy as np

from streamssl.arrays import Array, Table
from streamssl.graph.index import Index
from streamssl.settings import Settings

NO_ROOM = np.zeros(0, np.uint8)
LAYOUT = 1  # raise it whenever saved state changes shape or meaning
_PASSING = {"min_confidence", "solve_interval", "retain_days", "retain_documents"}


class StaleSnapshotError(Exception):
    """The snapshot was made with other settings, or by another version."""


def signature(settings: Settings) -> dict[str, Any]:
    """Everything that the saved state depends on."""
    shaping = {k: v for k, v in msgspec.structs.asdict(settings).items() if k not in _PASSING}
    return shaping | {"layout": LAYOUT}


def state_of(table: Table, nodes: int) -> dict[str, Any]:
    return {
        name: state_of(part, nodes) if isinstance(part, Table) else part
        for name, part in _parts(table, nodes).items()
    }


def size_of(part: object, nodes: int) -> int:
    """About the bytes in the arrays of a table's state, without making it."""
    if isinstance(part, np.ndarray | Index):
        return part.nbytes
    if isinstance(part, Table):
        part = tuple(_parts(part, nodes).values())
    return sum(size_of(each, nodes) for each in part) if isinstance(part, tuple) else 0


def set_state(table: Table, state: dict[str, Any]) -> None:
    for name, value in state.items():
        if isinstance(part := getattr(table, name), Table):
            set_state(part, value)
        else:
            setattr(table, name, value)
    table.restored()


def to_arrays(state: Any, room: Array) -> dict[str, Array]:
    """Copy each large array under a number, into the bytes of `room` while they last. The rest
    is MessagePack that refers to them."""
    arrays: dict[str, Array] = {}

    def copy(array: Array) -> Array:
        nonlocal room
        if array.nbytes > len(room):
            return array.copy()
        target, room = room[: array.nbytes], room[-(-array.nbytes // 64) * 64 :]
        target = target.view(array.dtype).reshape(array.shape)
        target[:] = array
        return target

    def refer(array: Array) -> msgspec.msgpack.Ext:
        if array.nbytes < 1 << 16:  # a thousand small collections must not make a million entries
            inline = array.dtype.str, array.shape, array.tobytes()
            return msgspec.msgpack.Ext(1, msgspec.msgpack.encode(inline))
        arrays[name := str(len(arrays))] = copy(array)
        return msgspec.msgpack.Ext(0, name.encode())

    packed = msgspec.msgpack.encode(state, enc_hook=refer)
    return arrays | {"state": np.frombuffer(packed, np.uint8)}


def from_arrays(arrays: dict[str, Array]) -> Any:
    def fetch(inline: int, data: memoryview) -> Array:
        if not inline:
            return np.require(arrays[str(data, "ascii")], requirements=["C", "W"])
        dtype, shape, values = msgspec.msgpack.decode(data)
        return np.frombuffer(values, dtype).reshape(shape).copy()

    return msgspec.msgpack.decode(arrays["state"].data, ext_hook=fetch)


def _parts(table: Table, nodes: int) -> dict[str, Any]:
    """Leave out the room that is reserved beyond the first `nodes`."""
    parts = {name: getattr(table, name) for name in (*table.PER_NODE, *table.SAVED)}
    rows = (name for name in table.PER_NODE if not isinstance(parts[name], Table))
    return parts | {name: parts[name][:nodes] for name in rows}
