"""Data for the page, in parcels that it unpacks only when one of their pairs is opened. `unpack.js` reads them."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

T = TypeVar("T")

_MOST_PAIRS = 250


class Numbers(Struct, frozen=True):
    """Whole numbers from 0 to 2**32. All their lowest bytes come first, then the next, which deflates far better."""

    count: int
    data: bytes


class Parcel(Struct, frozen=True):
    """Something about `count` pairs that follow each other on the page."""

    count: int
    json: bytes
    numbers: list[Numbers] = []

    @property
    def size(self) -> int:
        """In the page, where bytes are written in base 64."""
        return (len(self.json) + sum(len(one.data) for one in self.numbers)) * 4 // 3 + 50 * (1 + len(self.numbers))


def parcel(count: int, content: object, numbers: Sequence[NDArray[Any]] = ()) -> Parcel:
    return Parcel(count, zlib.compress(msgspec.json.encode(content), 1), [_pack(array) for array in numbers])


def batches(items: Iterable[T], sizes: Iterable[int], most: int) -> Iterator[list[T]]:
    """Each ends once its items' sizes reach `most`, so that a parcel is always a small part of the page."""
    batch: list[T] = []
    total = 0
    for item, size in zip(items, sizes, strict=True):
        batch.append(item)
        total += size
        if total >= most or len(batch) == _MOST_PAIRS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


class Room:
    """The bytes that the page has left."""

    def __init__(self, size: int) -> None:
        self._left = size

    def take(self, parcels: Iterable[Parcel]) -> list[Parcel]:
        """As many of the first as fit. The rest are never made."""
        taken = []
        for one in parcels:
            if one.size > self._left:
                break
            self._left -= one.size
            taken.append(one)
        return taken


def _pack(array: NDArray[Any]) -> Numbers:
    kind = np.min_scalar_type(array.max(initial=0)).newbyteorder("<")
    planes = array.astype(kind).view(np.uint8).reshape(-1, kind.itemsize).T
    deflater = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return Numbers(len(array), deflater.compress(planes.tobytes()) + deflater.flush())
