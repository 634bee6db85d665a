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

_SIZES = struct.Struct("<QQ")  # of the JSON, and of all the arrays
_ARRAY = "\0array"
_BUFFER_BYTES = 2**20  # a usual table then crosses without a pause


class TooLargeError(Exception):
    pass


def socket_pair() -> tuple[socket.socket, socket.socket]:
    ends = socket.socketpair()
    for end in ends:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
    return ends


def send(channel: socket.socket, message: dict[str, Any], keep_waiting: Callable[[], None] = lambda: None) -> None:
    """`keep_waiting` is called whenever the socket times out, and may raise."""
    arrays: list[memoryview] = []

    def set_aside(value: Any) -> Any:
        import numpy as np

        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"a {type(value).__name__} cannot be sent between processes")
        order = "F" if value.flags.f_contiguous else "C"  # kept, since it decides how sums are rounded
        arrays.append(_bytes_of(value, order))
        return {_ARRAY: [value.shape, value.dtype.str, order]}

    text = json.dumps(message, default=set_aside).encode()
    for rest in (memoryview(_SIZES.pack(len(text), sum(map(len, arrays))) + text), *arrays):
        while rest:
            try:
                rest = rest[channel.send(rest) :]
            except socket.timeout:  # noqa: UP041 (not yet TimeoutError in Python 3.9)
                keep_waiting()


def receive(
    channel: socket.socket, keep_waiting: Callable[[], None] = lambda: None, limit: float = float("inf")
) -> dict[str, Any]:
    """Raises EOFError if the other end has gone, and TooLargeError past `limit` bytes."""

    def fill(rest: memoryview) -> None:
        while rest:
            try:
                count = channel.recv_into(rest)
            except socket.timeout:  # noqa: UP041
                keep_waiting()
                continue
            if not count:
                raise EOFError
            rest = rest[count:]

    def put_back(value: dict[str, Any]) -> Any:
        """JSON meets the arrays in the order in which they were sent."""
        if _ARRAY not in value:
            return value
        import numpy as np

        shape, dtype, order = value[_ARRAY]
        array = np.empty(shape, dtype, order)
        fill(_bytes_of(array, order))
        return array

    fill(memoryview(sizes := bytearray(_SIZES.size)))
    text_size, arrays_size = _SIZES.unpack(sizes)
    if text_size + arrays_size > limit:
        raise TooLargeError
    fill(memoryview(text := bytearray(text_size)))
    message: dict[str, Any] = json.loads(text, object_hook=put_back)
    return message


def _bytes_of(array: Any, order: str) -> memoryview:
    return memoryview(array.ravel(order).view("uint8"))


def is_readable(channel: socket.socket) -> bool:
    events = select.poll()
    events.register(channel, select.POLLIN)
    return bool(events.poll(0))
