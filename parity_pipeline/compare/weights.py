"""Comparing weights: once for each two allocations that meet, not once for each date."""

from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline import days
from parity_pipeline.assets import Allocation
from parity_pipeline.days import Days
from parity_pipeline.engines.market import Market
from parity_pipeline.targets import Allocations, Holdings, Rows, Targets, Weights, shared_assets

Cells: TypeAlias = Mapping[str, Days]  # for each asset, its dates

_BLOCK_CELLS = 2**15  # a block of weights this size stays in the processor's cache
_REMEMBERED = 4096


def matches(old: Any, new: Any, tolerance: float) -> Any:
    """The rule for one cell, or for arrays of them: `|old - new| <= tolerance`, in doubles."""
    return abs(old - new) <= tolerance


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

    old_rows: tuple[int, ...]
    new_rows: tuple[int, ...]
    sessions: NDArray[np.intp]  # how many each has
    of_session: Rows  # for each session of the timeline, its meeting; one past the last where none is compared


class _Verdicts(Struct, frozen=True, gc=False):
    """What came of comparing the rows of each meeting."""

    matched: NDArray[np.intp]  # cells, for each meeting
    is_substantial: bool
    assets: list[str]  # those with a mismatch, the largest first
    largest: list[float]  # each one's largest gap
    mismatched: NDArray[np.bool_]  # `assets` by meetings, and one more for the sessions that are not compared


class WeightComparison(Struct, frozen=True, gc=False):
    matched: int  # cells
    is_substantial: bool  # a matched cell has a weight above the tolerance
    mismatched: Cells
    largest: Mapping[str, float]  # each mismatched asset's largest gap, the largest first


def compare_weights(old: Targets, new: Targets, sessions: Days, tolerance: float, market: Market) -> WeightComparison:
    """A cell is one of `sessions` and an asset that either side holds on it."""
    remembered = market.shared(_Remembered)
    meetings = remembered.meetings(old.holdings, new.holdings, sessions)
    verdicts = remembered.verdicts(old.allocations, new.allocations, meetings.old_rows, meetings.new_rows, tolerance)
    matched = int(verdicts.matched.dot(meetings.sessions))
    if not verdicts.assets:
        return WeightComparison(matched, verdicts.is_substantial, {}, {})
    dates = days.from_flag_rows(verdicts.mismatched.take(meetings.of_session, axis=1))
    mismatched = dict(sorted(zip(verdicts.assets, dates, strict=True)))
    largest = dict(zip(verdicts.assets, verdicts.largest, strict=True))
    return WeightComparison(matched, verdicts.is_substantial, mismatched, largest)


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
    # Nothing changes within a stretch, so its first session stands for it.
    starts = days.positions(old.switches | new.switches | sessions ^ sessions << 1 | 1)
    starts = starts[starts < len(old.rows)]
    is_compared = days.to_flags(sessions, len(old.rows))[starts]
    numbers: dict[tuple[int, int], int] = {}
    stretches = zip(old.rows[starts].tolist(), new.rows[starts].tolist(), is_compared.tolist(), strict=True)
    of_stretch = np.array([numbers.setdefault((a, b), len(numbers)) if on else -1 for a, b, on in stretches])
    of_stretch[~is_compared] = len(numbers)
    lengths = np.append(starts[1:], len(old.rows)) - starts
    counts = np.bincount(of_stretch, lengths, len(numbers))[: len(numbers)].astype(np.intp)
    old_rows, new_rows = zip(*numbers, strict=True) if numbers else ((), ())
    return _Meetings(old_rows, new_rows, counts, of_stretch.astype(np.min_scalar_type(len(numbers))).repeat(lengths))


@np.errstate(invalid="ignore", over="ignore")
def _compare_rows(
    old: Allocations, new: Allocations, old_rows: tuple[int, ...], new_rows: tuple[int, ...], tolerance: float
) -> _Verdicts:
    assets = shared_assets(old, new)
    old_weights, new_weights = old.over(assets), new.over(assets)
    matched = np.zeros(len(old_rows), np.intp)
    mismatched = np.zeros((len(old_rows) + 1, len(assets)), np.bool_)
    largest: Weights = np.zeros(len(assets))
    is_substantial, step = False, _BLOCK_CELLS // (len(assets) + 1) + 1
    for start in range(0, len(old_rows), step):
        block = slice(start, min(start + step, len(old_rows)))
        before, after = old_weights.take(old_rows[block], axis=0), new_weights.take(new_rows[block], axis=0)
        alike = matches(before, after, tolerance)
        matched[block] = (alike & ((before != 0) | (after != 0))).sum(axis=1)
        is_substantial = is_substantial or bool((alike & (np.maximum(abs(before), abs(after)) > tolerance)).any())
        if not alike.all():
            mismatched[block] = ~alike
            largest = np.fmax(largest, abs(before - after).max(axis=0))
    columns = sorted(np.flatnonzero(mismatched.any(axis=0)).tolist(), key=largest.item, reverse=True)
    return _Verdicts(
        matched=matched,
        is_substantial=is_substantial,
        assets=[assets[column] for column in columns],
        largest=[largest.item(column) for column in columns],
        mismatched=mismatched.T.take(columns, axis=0),
    )
