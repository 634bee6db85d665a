"""The one target history that every engine gives, and the only thing that the comparison knows."""

from collections.abc import Iterator, Sequence
from itertools import compress, zip_longest
from typing import TypeAlias

import numpy as np
import pandas as pd
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline import days
from parity_pipeline.assets import Allocation
from parity_pipeline.calendars import Timeline
from parity_pipeline.days import Days

Weights: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.integer]

NOTHING = 0  # the row of every table that holds no asset


class Allocations:
    """A read-only table: a column for each asset, in alphabetical order, and a row for each distinct allocation.

    Cash has no column, and a row need not ever be held. Row 0, `NOTHING`, is all cash.
    """

    def __init__(self, assets: tuple[str, ...], weights: Weights) -> None:
        weights.flags.writeable = False
        self.assets, self.weights = assets, weights

    @classmethod
    def of(cls, allocations: Sequence[Allocation]) -> "Allocations":
        """Distinct allocations that hold something, as rows 1 and on."""
        assets = tuple(sorted({asset for allocation in allocations for asset, _ in allocation}))
        weights = np.zeros((len(allocations) + 1, len(assets)))
        columns = {asset: column for column, asset in enumerate(assets)}
        for row, allocation in enumerate(allocations, 1):
            for asset, weight in allocation:
                weights[row, columns[asset]] = weight
        return cls(assets, weights)

    @classmethod
    def distinct(cls, assets: tuple[str, ...], weights: Weights) -> tuple["Allocations", Rows]:
        """The table for these finite weights, which it does not keep, and the row in it of each of theirs."""
        stacked = np.zeros((len(weights) + 1, len(assets)))
        np.add(weights, 0.0, out=stacked[1:])  # which turns -0.0 into 0.0
        firsts = _first_equal_rows(stacked)
        is_first = firsts == np.arange(len(stacked))
        table = stacked if is_first.all() else stacked[is_first]
        return cls(assets, table), (is_first.cumsum() - 1)[firsts[1:]]

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, row: int) -> Allocation:
        return tuple([held for held in zip(self.assets, self.weights[row].tolist(), strict=True) if held[1]])

    def over(self, assets: tuple[str, ...]) -> Weights:
        """The weights with a column for each of `assets`, which include this table's own."""
        if assets == self.assets:
            return self.weights
        columns = {asset: column for column, asset in enumerate(assets)}
        widened = np.zeros((len(self), len(assets)))
        widened[:, [columns[asset] for asset in self.assets]] = self.weights
        return widened


class Holdings:
    """Which row of a table holds on each session of a timeline. Pairs that decide alike share one.

    The row's number is kept in binary, with a set of dates for each digit. Three rows then take two sets and
    five thousand take thirteen, and any question about them is a few operations on those sets.
    """

    __slots__ = ("_length", "_rows", "digits")

    def __init__(self, digits: Sequence[Days], length: int) -> None:
        self.digits, self._length = digits, length  # the lowest first
        self._rows: Rows | None = None

    @classmethod
    def of_rows(cls, rows: Rows) -> "Holdings":
        places = np.arange(int(rows.max(initial=0)).bit_length(), dtype=rows.dtype)
        return cls(days.from_flag_rows((rows >> places[:, None] & 1).astype(np.bool_)), len(rows))

    @property
    def rows(self) -> Rows:
        """For each session, the number of its row."""
        if self._rows is None:
            kind = np.min_scalar_type((1 << len(self.digits)) - 1)
            rows = np.zeros(self._length, kind)
            for flags in days.to_flag_rows(self.digits, self._length).view(np.uint8)[::-1]:
                rows += rows
                rows += flags
            rows.flags.writeable = False
            self._rows = rows
        return self._rows

    @property
    def invested(self) -> Days:
        """The sessions on which something is held."""
        return days.union(self.digits)

    @property
    def switches(self) -> Days:
        """The sessions that hold another allocation than the one before."""
        changes = 0
        for digit in self.digits:
            changes |= digit ^ digit << 1
        return changes & days.span(1, self._length - 1)

    def row_on(self, position: int) -> int:
        return sum([(digit >> position & 1) << place for place, digit in enumerate(self.digits)])

    def meetings(self, other: "Holdings", sessions: Days) -> Iterator[tuple[int, int, Days]]:
        """Each row of this and row of `other` that hold together on some of `sessions`, and those sessions."""
        # Every digit splits the sessions in two. What is left after the last has one row on either side.
        places = list(enumerate(zip_longest(self.digits, other.digits, fillvalue=0)))
        pending = [(len(places), 0, 0, sessions)] if sessions else []
        while pending:
            left, own_row, other_row, together = pending.pop()
            if not left:
                yield own_row, other_row, together
                continue
            place, (own_digit, other_digit) = places[left - 1]
            own_ones, value = together & own_digit, 1 << place
            for row, part in ((own_row + value, own_ones), (own_row, together ^ own_ones)):
                if other_ones := part & other_digit:
                    pending.append((place, row, other_row + value, other_ones))
                if part != other_ones:
                    pending.append((place, row, other_row, part ^ other_ones))


class Remarks(Struct, frozen=True, gc=False, kw_only=True):
    """What a side supplied that is not compared as it was written, and what it says of itself."""

    unused_rows: int = 0  # they never take effect
    closed_days: Days = 0  # the sessions for which a row dated on a closed day counts
    ignored_columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


NO_REMARKS = Remarks()


class Targets(Struct, frozen=True, gc=False, kw_only=True):
    """What one side asks to hold on each session of a timeline. Before its first target it holds nothing."""

    timeline: Timeline
    allocations: Allocations
    holdings: Holdings
    present: Days  # the sessions of the range on which it has a target, new or carried forward
    stated: Days  # the sessions for which it wrote a target down, in the range or not
    is_daily: bool  # it writes one down for every session, so a session without is a hole
    rebalances: Days | None  # None where the side does not say
    remarks: Remarks = NO_REMARKS
    trace: object = None  # how the engine decided, for those who know the engine

    @property
    def lists_changes(self) -> bool:
        """Whether its rows say nothing about its schedule."""
        return not self.is_daily and self.rebalances is None

    def on(self, position: int) -> Allocation:
        return self.allocations[self.holdings.row_on(position)]

    def weights(self, sessions: Days, assets: tuple[str, ...] | None = None) -> Weights:
        """A row for each of `sessions`, and a column for each of `assets`, by default its own."""
        table = self.allocations.over(assets or self.allocations.assets)
        return table[self.holdings.rows[days.positions(sessions)]]

    def weight_of(self, asset: str, positions: NDArray[np.intp]) -> Weights:
        assets = self.allocations.assets
        if asset not in assets:
            return np.zeros(len(positions))
        return self.allocations.weights[:, assets.index(asset)].take(self.holdings.rows[positions])

    def to_frame(self, sessions: Days) -> pd.DataFrame:
        """With a column for each asset that is held on any of `sessions`."""
        dates = pd.DatetimeIndex(self.timeline.dates[days.positions(sessions)], name="date")
        weights = self.weights(sessions)
        is_held = np.logical_or.reduce(weights, axis=0)
        return pd.DataFrame(weights[:, is_held], dates, list(compress(self.allocations.assets, is_held)))


def shared_assets(old: Allocations, new: Allocations) -> tuple[str, ...]:
    """The assets of either table, in order."""
    return old.assets if old.assets == new.assets else tuple(sorted({*old.assets, *new.assets}))


def _first_equal_rows(table: Weights) -> Rows:
    """For each row, the index of the first that equals it. Sorting checksums is far cheaper than sorting rows."""
    multipliers = np.random.default_rng(0).integers(0, 2**63, table.shape[1], np.uint64) * np.uint64(2) + np.uint64(1)
    _, firsts, groups = np.unique(table.view(np.uint64) @ multipliers, return_index=True, return_inverse=True)
    firsts = firsts[groups]
    repeats = np.flatnonzero(firsts != np.arange(len(table)))
    seen: dict[bytes, int] = {}
    for row in repeats[(table[repeats] != table[firsts[repeats]]).any(axis=1)].tolist():  # unequal, with one checksum
        firsts[row] = seen.setdefault(table[row].tobytes(), row)
    return firsts
