"""Data for the page, in parcels that it unpacks only when one of their pairs is opened. `unpack.js` reads them."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

T = TypeVar("T")

_MOST_PAIRS = 500
_QUICK, _TIGHT = 1, 6  # zlib's levels


class Parcel(Struct, frozen=True):
    """Something about `count` pairs that follow each other on the page."""

    count: int
    content: object
    numbers: Sequence[NDArray[Any]] = ()  # whole ones, from 0 to below 2**32


class Packer:
    """Packs parcels as JSON, until the page is full."""

    def __init__(self, room: int, *, is_tight: bool) -> None:
        self._room, self._level = room, _TIGHT if is_tight else _QUICK

    def pack(self, parcel: Parcel) -> msgspec.Raw:
        """Whether it fits or not."""
        numbers = [
            {"count": len(array), "data": zlib.compress(_planes(array), self._level)} for array in parcel.numbers
        ]
        content = zlib.compress(msgspec.json.encode(parcel.content), self._level)
        packed = msgspec.json.encode({"count": parcel.count, "json": content, "numbers": numbers})
        self._room -= len(packed) + 1
        return msgspec.Raw(packed)

    def pack_leading(self, parcels: Iterable[Parcel]) -> list[msgspec.Raw]:
        """As many of the first as fit. The rest are never made."""
        taken = []
        for parcel in parcels:
            packed = self.pack(parcel)
            if self._room < 0:
                self._room += len(packed) + 1
                break
            taken.append(packed)
        return taken


def batches(items: Sequence[T], sizes: Iterable[int], most: int) -> Iterator[Sequence[T]]:
    """Each ends once its items' sizes reach `most`, so that a parcel is always a small part of the page."""
    start = total = 0
    for stop, size in enumerate(sizes, 1):
        total += size
        if total >= most or stop - start == _MOST_PAIRS or stop == len(items):
            yield items[start:stop]
            start, total = stop, 0


def _planes(array: NDArray[Any]) -> bytes:
    """Every number's lowest byte, then every one's next, which deflates far better."""
    kind = np.min_scalar_type(array.max(initial=0)).newbyteorder("<")
    return array.astype(kind).view(np.uint8).reshape(-1, kind.itemsize).T.tobytes()
