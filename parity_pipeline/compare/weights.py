"""Comparing weights: once for each two allocations that meet, not once for each date."""

from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from operator import mul
from typing import Any, TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline import days
from parity_pipeline.assets import Allocation
from parity_pipeline.days import Days
from parity_pipeline.engines.market import Market
from parity_pipeline.targets import Allocations, Holdings, Targets, Weights, shared_assets

Cells: TypeAlias = Mapping[str, Days]  # for each asset, its dates

_BLOCK_CELLS = 2**15  # a block of weights this size stays in the processor's cache
_REMEMBERED = 4096


def matches(old: Any, new: Any, tolerance: float) -> Any:
    """The rule for one cell, or for arrays of them: `|old - new| <= tolerance`, in doubles."""
    return abs(old - new) <= tolerance


@lru_cache(maxsize=1024)
def differing_assets(old: Allocation, new: Allocation, tolerance: float) -> tuple[str, ...]:
    if old == new:
        return ()
    before, after = dict(old), dict(new)
    assets = sorted(before | after)
    return tuple([asset for asset in assets if not matches(before.get(asset, 0), after.get(asset, 0), tolerance)])


def count_cells(cells: Cells) -> int:
    return sum(map(int.bit_count, cells.values()))


class Gap(Struct, frozen=True, gc=False):
    date: date
    asset: str
    old: float
    new: float


class _Meetings(Struct, frozen=True, gc=False):
    """Each two rows, one of either side's table, that hold on the same session."""

    rows: tuple[tuple[int, int], ...]  # old, new
    sessions: list[int]  # how many each has


class _Verdicts(Struct, frozen=True, gc=False):
    """What came of comparing the rows of each meeting."""

    matched: list[int]  # cells, for each meeting
    is_substantial: bool
    largest: dict[str, float] = {}  # each mismatched asset's largest gap, the largest first
    mismatched: NDArray[np.bool_] | None = None  # those assets by meetings


class WeightComparison(Struct, frozen=True, gc=False):
    matched: int  # cells
    is_substantial: bool  # a matched cell has a weight above the tolerance
    mismatched: Cells
    largest: Mapping[str, float]  # each mismatched asset's largest gap, the largest first


def compare_weights(old: Targets, new: Targets, sessions: Days, tolerance: float, market: Market) -> WeightComparison:
    """A cell is one of `sessions` and an asset that either side holds on it."""
    remembered = market.shared(_Remembered)
    meetings = remembered.meetings(old.holdings, new.holdings, sessions)
    verdicts = remembered.verdicts(old.allocations, new.allocations, meetings.rows, tolerance)
    matched = sum(map(mul, verdicts.matched, meetings.sessions))
    if verdicts.mismatched is None:
        return WeightComparison(matched, verdicts.is_substantial, {}, {})
    dates = _dates_of(verdicts.mismatched, meetings, old, new)
    mismatched = {asset: own & sessions for asset, own in sorted(zip(verdicts.largest, dates, strict=True))}
    return WeightComparison(matched, verdicts.is_substantial, mismatched, verdicts.largest)


def largest_gap(old: Targets, new: Targets, cells: Cells, comparison: WeightComparison) -> Gap | None:
    """The earliest of the largest, among some of a comparison's mismatched cells."""
    found, size = None, 0.0
    for asset, bound in comparison.largest.items():
        if found and bound <= size:
            break
        if asset in cells:
            positions = days.positions(cells[asset])
            before, after = old.weight_of(asset, positions), new.weight_of(asset, positions)
            gaps = abs(before - after)
            best = gaps.argmax()
            if not found or gaps.item(best) > size:
                size = gaps.item(best)
                found = Gap(old.timeline[positions.item(best)], asset, before.item(best), after.item(best))
    return found


class _Remembered:
    """The pairs of a fleet often decide alike, or hold alike."""

    def __init__(self, _: Market) -> None:
        self.meetings = lru_cache(_REMEMBERED)(_find_meetings)
        self.verdicts = lru_cache(_REMEMBERED)(_compare_rows)


def _find_meetings(old: Holdings, new: Holdings, sessions: Days) -> _Meetings:
    rows, counts = [], []
    for old_row, new_row, together in old.meetings(new, sessions):
        rows.append((old_row, new_row))
        counts.append(together.bit_count())
    return _Meetings(tuple(rows), counts)


def _dates_of(mismatched: NDArray[np.bool_], meetings: _Meetings, old: Targets, new: Targets) -> list[Days]:
    """For each asset, the sessions of the meetings in which it differs. Sessions of no meeting are arbitrary."""
    width = len(new.allocations)
    codes = np.array([old_row * width + new_row for old_row, new_row in meetings.rows])
    order = codes.argsort()
    of_session = codes[order].searchsorted(np.multiply(old.holdings.rows, width, dtype=np.intp) + new.holdings.rows)
    return days.from_flag_rows(mismatched.take(order, axis=1).take(of_session, axis=1, mode="clip"))


@np.errstate(invalid="ignore", over="ignore")
def _compare_rows(old: Allocations, new: Allocations, rows: tuple[tuple[int, int], ...], tolerance: float) -> _Verdicts:
    assets = shared_assets(old, new)
    old_weights, new_weights = old.over(assets), new.over(assets)
    old_rows, new_rows = zip(*rows, strict=True) if rows else ((), ())
    matched: list[int] = []
    mismatched = np.zeros((len(rows), len(assets)), np.bool_)
    largest: Weights | None = None
    is_substantial, step = False, _BLOCK_CELLS // (len(assets) + 1) + 1
    for start in range(0, len(rows), step):
        block = slice(start, start + step)
        before, after = old_weights.take(old_rows[block], axis=0), new_weights.take(new_rows[block], axis=0)
        alike = matches(before, after, tolerance)
        matched += np.add.reduce(np.logical_or(before, after) & alike, axis=1).tolist()
        if not is_substantial:
            is_substantial = bool(np.count_nonzero((np.maximum(abs(before), abs(after)) > tolerance) & alike))
        if np.count_nonzero(alike) < alike.size:
            mismatched[block] = ~alike
            gaps = abs(before - after).max(axis=0)
            largest = gaps if largest is None else np.maximum(largest, gaps)
    if largest is None:
        return _Verdicts(matched, is_substantial)
    sizes = largest.tolist()
    columns = [column for column, size in enumerate(sizes) if not size <= tolerance]
    columns.sort(key=sizes.__getitem__, reverse=True)
    by_asset = {assets[column]: sizes[column] for column in columns}
    return _Verdicts(matched, is_substantial, by_asset, mismatched.T.take(columns, axis=0))
