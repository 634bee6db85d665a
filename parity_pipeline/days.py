"""Sets of dates as the bits of an integer: bit `i` stands for the `i`-th date of a timeline.

`&`, `|` and `^` then treat six years of sessions in one step, some twenty times faster than a
NumPy call, which is what makes a fleet cheap. Nothing here knows about strategies.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Days: TypeAlias = int


def span(start: int, end: int) -> Days:
    """Every position from `start` to `end`, both included."""
    return (2 << end) - (1 << start) if end >= start else 0


def before(position: int) -> Days:
    return (1 << position) - 1


def since(days: Days, position: int) -> Days:
    """Those of `days` at `position` or later."""
    return days >> position << position


def first(days: Days) -> int:
    """The earliest position, or -1 for the empty set."""
    return (days & -days).bit_length() - 1


def last(days: Days) -> int:
    """The latest position, or -1 for the empty set."""
    return days.bit_length() - 1


def has(days: Days, position: int) -> bool:
    return bool(days >> position & 1)


def from_flags(flags: NDArray[np.bool_]) -> Days:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def from_flag_rows(flags: NDArray[np.bool_]) -> list[Days]:
    """A set for each row."""
    return [int.from_bytes(row.tobytes(), "little") for row in np.packbits(flags, axis=1, bitorder="little")]


def union(sets: Iterable[Days]) -> Days:
    return reduce(or_, sets, 0)


def to_bytes(days: Days) -> bytes:
    return days.to_bytes((days.bit_length() + 7) // 8, "little")


def to_flags(days: Days, length: int) -> NDArray[np.bool_]:
    """A flag for each of the first `length` positions."""
    packed = np.frombuffer(to_bytes(days) or b"\0", np.uint8)
    return np.unpackbits(packed, count=length, bitorder="little").view(np.bool_)


def to_flag_rows(sets: Sequence[Days], length: int) -> NDArray[np.bool_]:
    """A row of flags for each set. None may reach past `length`."""
    size = (length + 7) // 8
    packed = np.frombuffer(b"".join([one.to_bytes(size, "little") for one in sets]), np.uint8)
    return np.unpackbits(packed, bitorder="little").view(np.bool_).reshape(len(sets), size * 8)[:, :length]


def positions(days: Days) -> NDArray[np.intp]:
    return to_flags(days, days.bit_length()).nonzero()[0]


def from_positions(places: NDArray[np.intp]) -> Days:
    flags = np.zeros(places.max(initial=0) + 1, np.bool_)
    flags[places] = True
    return from_flags(flags)


def carry(starts: Days, through: Days) -> Days:
    """Each start, and the unbroken run of `through` that follows it. The two must not overlap."""
    # Adding one at the foot of a run of ones clears the whole run.
    return starts | through & ~((starts << 1) + through)


def recur(if_out: Days, if_in: Days) -> Days:
    """The set that has a position when `if_in` does, if it has the one before, and else when `if_out` does."""
    # Each step is `x[i] = if_out[i] ^ (depends[i] & x[i-1])`; composing steps doubles their reach.
    result, depends, reach = if_out, (if_out ^ if_in) & ~1, 1
    while depends:
        result ^= depends & result << reach
        depends &= depends << reach
        reach *= 2
    return result


def run_starts(days: Days) -> Days:
    return days & ~(days << 1)


def runs(days: Days) -> Iterator[tuple[int, int]]:
    """The first and last position of each unbroken run, in order."""
    while days:
        run = days & ~(days + (days & -days))
        yield first(run), last(run)
        days ^= run
