"""Messages over a socket: JSON, followed by the bytes of the NumPy arrays in it.

Unlike a pickle, this means the same to every version of Python, NumPy and pandas.
"""

from __future__ import annotations

import json
import select
import socket
import struct
from collections.abc import Callable
from typing import Any

_SIZES = struct.Struct("<QQ")  # of the JSON, and of the arrays
_ARRAY = "\0array"
_ALIGNMENT = 16


class TooLargeError(Exception):
    pass


def send(channel: socket.socket, message: dict[str, Any], keep_waiting: Callable[[], None] = lambda: None) -> None:
    """`keep_waiting` is called whenever the socket times out, and may raise."""
    arrays = bytearray()

    def set_aside(value: Any) -> Any:
        import numpy as np

        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"a {type(value).__name__} cannot be sent between processes")
        arrays.extend(bytes(-len(arrays) % _ALIGNMENT))
        start = len(arrays)
        order: Any = "F" if value.flags.f_contiguous else "C"  # kept, since it decides how sums are rounded
        arrays.extend(value.tobytes(order))
        return {_ARRAY: [value.shape, value.dtype.str, start, order]}

    text = json.dumps(message, default=set_aside).encode()
    for part in (_SIZES.pack(len(text), len(arrays)) + text, arrays):
        rest = memoryview(part)
        while rest:
            try:
                rest = rest[channel.send(rest) :]
            except socket.timeout:  # noqa: UP041 (not yet TimeoutError in Python 3.9)
                keep_waiting()


def receive(
    channel: socket.socket, keep_waiting: Callable[[], None] = lambda: None, limit: float = float("inf")
) -> dict[str, Any]:
    """Raises EOFError if the other end has gone, and TooLargeError past `limit` bytes."""

    def read(size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            try:
                count = channel.recv_into(rest)
            except socket.timeout:  # noqa: UP041
                keep_waiting()
                continue
            if not count:
                raise EOFError
            rest = rest[count:]
        return data

    def put_back(value: dict[str, Any]) -> Any:
        if _ARRAY not in value:
            return value
        import numpy as np

        shape, dtype, start, order = value[_ARRAY]
        return np.ndarray(shape, dtype, buffer=arrays, offset=start, order=order)

    text_size, arrays_size = _SIZES.unpack(read(_SIZES.size))
    if text_size + arrays_size > limit:
        raise TooLargeError
    text, arrays = read(text_size), read(arrays_size)
    message: dict[str, Any] = json.loads(text, object_hook=put_back)
    return message


def is_readable(channel: socket.socket) -> bool:
    events = select.poll()
    events.register(channel, select.POLLIN)
    return bool(events.poll(0))
