"""Two target histories that differ, and the corrections that can be tried on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from parity_pipeline import days
from parity_pipeline.calendars import Timeline
from parity_pipeline.causes import Cause
from parity_pipeline.compare.differences import Differences
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.weights import Cells, WeightComparison, compare_weights, count_cells, matches
from parity_pipeline.compare.window import Window
from parity_pipeline.days import Days
from parity_pipeline.diagnose.history import History, Positions
from parity_pipeline.engines.market import Market
from parity_pipeline.targets import Targets, Weights, shared_assets

Flags: TypeAlias = NDArray[np.bool_]

MOST = 0.9  # of the mismatches, which a correction must remove to be their cause

_SAMPLED_SESSIONS = 32
_BLOCK_CELLS = 2**15


@dataclass(frozen=True, eq=False, kw_only=True)
class Discrepancy:
    """What differs between two sides, as given or after a correction."""

    old: History
    new: History
    market: Market
    window: Window
    tolerance: float
    cells: Cells  # mismatched
    dates: Days  # those that differ in more than weights
    excused: Cells  # mismatched too, but waived or already explained
    as_given: WeightComparison  # before any waiver or correction

    @classmethod
    def of(cls, sides: Sides, window: Window, differences: Differences) -> "Discrepancy":
        comparison = compare_weights(sides.old, sides.new, window.compared, sides.tolerance, sides.market)
        return cls(
            old=History("old", sides.old_engine, sides.old, sides.tolerance),
            new=History("new", sides.new_engine, sides.new, sides.tolerance),
            market=sides.market,
            window=window,
            tolerance=sides.tolerance,
            cells=differences.cells,
            dates=differences.dates | differences.late_start,
            excused=_less(comparison.mismatched, differences.cells),
            as_given=comparison,
        )

    @property
    def timeline(self) -> Timeline:
        return self.market.timeline

    @property
    def both_ways(self) -> tuple[tuple[History, History], tuple[History, History]]:
        """Each side with the other. The new comes first, as the likelier to be at fault."""
        return (self.new, self.old), (self.old, self.new)

    @property
    def do_both_hold(self) -> bool:
        """A side that never holds anything is no variant of the other."""
        return all(side.targets.holdings.invested & self.window.compared for side in (self.old, self.new))

    @cached_property
    def assets(self) -> tuple[str, ...]:
        return shared_assets(self.old.targets.allocations, self.new.targets.allocations)

    @cached_property
    def cell_count(self) -> int:
        return count_cells(self.cells)

    @cached_property
    def divergent(self) -> Days:
        """The sessions with a mismatched cell."""
        return days.union(self.cells.values())

    @property
    def sessions(self) -> Days:
        """The sessions with a difference of any kind."""
        return self.divergent | self.dates

    @cached_property
    def sample(self) -> Positions:
        """A few divergent sessions, on which most hypotheses can be rejected."""
        return spread(self.divergent)

    @cached_property
    def wider_sample(self) -> Positions:
        """With a few of all the compared sessions, which a correction must not spoil."""
        return np.union1d(self.sample, spread(self.window.compared))

    def weights(self, positions: Positions) -> tuple[Weights, Weights]:
        """The old side's and the new side's, with a column for each of `assets`."""
        return self.old.weights(positions, self.assets), self.new.weights(positions, self.assets)

    def in_blocks(self, sessions: Days) -> list[Positions]:
        """Their positions, few enough at a time for the weights to stay in the processor's cache."""
        positions, step = days.positions(sessions), _BLOCK_CELLS // (len(self.assets) + 1) + 1
        return [positions[start : start + step] for start in range(0, len(positions), step)]

    def leaving_out(self, sessions: Days) -> "Discrepancy":
        """With some sessions no longer compared."""
        window = structs.replace(self.window, compared=self.window.compared & ~sessions)
        cells = _less(self.cells, dict.fromkeys(self.cells, sessions))
        return replace(self, window=window, cells=cells, dates=self.dates & ~sessions)

    def excusing(self, cells: Cells) -> "Discrepancy":
        """With some mismatches explained."""
        excused = {**self.excused, **{asset: dates | self.excused.get(asset, 0) for asset, dates in cells.items()}}
        return replace(self, cells=_less(self.cells, cells), excused=excused)

    def excusing_sessions(self, sessions: Days) -> "Discrepancy":
        return self.excusing(dict.fromkeys(self.cells, sessions))

    def excusing_where(self, explains: Callable[[Weights, Weights], Flags]) -> "Discrepancy | None":
        """`explains(old, new)` flags cells. None if it leaves most of the sample's mismatches."""
        old, new = self.weights(self.sample)
        mismatched = ~matches(old, new, self.tolerance)
        if 2 * (mismatched & explains(old, new)).sum() <= mismatched.sum():
            return None
        explained = np.zeros((len(self.assets), len(self.timeline)), np.bool_)
        for block in self.in_blocks(self.divergent):
            explained[:, block] = explains(*self.weights(block)).T
        return self.excusing(dict(zip(self.assets, days.from_flag_rows(explained), strict=True)))

    def with_targets(self, side: History, targets: Targets) -> "Discrepancy":
        """Compared afresh, so that the mismatches that a correction creates count against it."""
        corrected = History(side.role, side.engine, targets, self.tolerance)
        old, new = (corrected, self.new) if side.role == "old" else (self.old, corrected)
        scratch = Market(self.market.prices, self.timeline)  # a market remembers what is compared on it
        comparison = compare_weights(old.targets, new.targets, self.window.compared, self.tolerance, scratch)
        return replace(self, old=old, new=new, cells=_less(comparison.mismatched, self.excused))


@dataclass(frozen=True, eq=False)
class Correction:
    """A hypothesis, and what came of trying it."""

    cause: Cause
    text: str  # a sentence to a line
    before: Discrepancy
    after: Discrepancy

    @property
    def holds(self) -> bool:
        return share_removed(self.before, self.after) >= MOST

    @property
    def cleared(self) -> Days:
        """The sessions on which nothing differs any more."""
        return self.before.sessions & ~self.after.sessions


def share_removed(before: Discrepancy, after: Discrepancy) -> float:
    """Of the mismatched cells or, if there were none, of the differing dates."""
    if before.cells:
        return (before.cell_count - after.cell_count) / before.cell_count
    return 0 if after.cells else (before.dates & ~after.dates).bit_count() / before.dates.bit_count()


def spread(sessions: Days, most: int = _SAMPLED_SESSIONS) -> Positions:
    """The positions of a few of them, in order. The steps are uneven, so as not to keep time with a schedule."""
    positions = days.positions(sessions)
    if len(positions) <= most:
        return positions
    golden_steps = np.arange(most) * 0.6180339887 % 1
    return positions[np.unique((golden_steps * len(positions)).astype(np.intp))]


def _less(cells: Cells, others: Cells) -> Cells:
    return {asset: left for asset, dates in cells.items() if (left := dates & ~others.get(asset, 0))}
