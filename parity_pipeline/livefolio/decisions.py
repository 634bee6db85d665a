"""What a livefolio engine decided on each date, and how."""

from collections.abc import Iterable

from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.assets import Allocation
from parity_pipeline.compare.weights import differing_assets
from parity_pipeline.days import Days
from parity_pipeline.livefolio.terms import Comparison


class Step(Struct, frozen=True, gc=False):
    """One comparison in a strategy, and what became of it on each date."""

    place: str
    comparison: Comparison
    reached: Days
    true: Days
    was_true: Days = 0  # a band's memory going into each date
    was_false: Days = 0


class Branch(Struct, frozen=True, gc=False):
    place: str
    allocation: Allocation
    chosen: Days


class Trace(Struct, frozen=True, gc=False):
    """How an engine decided. v0.3's covers every trading day, as if each were a rebalance date."""

    steps: list[Step]
    branches: list[Branch]

    @property
    def decisions(self) -> list[tuple[Allocation, Days]]:
        return [(branch.allocation, branch.chosen) for branch in self.branches]


class Bounds(Struct, frozen=True, gc=False):
    """What the window and the checks need to know of v0.3."""

    trading_days: Days
    covered: Days  # the range, up to the last bar
    finished: Days  # `covered`, up to the rebalance of an unfinished period
    moved: Days  # rebalance dates gained or lost through missing trading days
    ready: int | None  # the position by which every indicator has had a value


class Decisions(Struct, frozen=True, gc=False):
    present: Days  # the dates with a target
    holdings: dict[Allocation, Days]  # may reach past `present`
    rebalances: Days
    trace: Trace


class V03Decisions(Decisions, frozen=True, gc=False):
    bounds: Bounds


class V04Decisions(Decisions, frozen=True, gc=False):
    scheduled: Days  # the rebalance dates, skipped or not


def differing_choices(
    old: Iterable[tuple[Allocation, Days]], new: Iterable[tuple[Allocation, Days]], within: Days, tolerance: float
) -> Days:
    """The dates on which the two choose allocations that differ."""
    taken = [(allocation, chosen) for allocation, dates in new if (chosen := dates & within)]
    found = 0
    for wanted, dates in old:
        for allocation, chosen in taken if dates & within else ():
            if dates & chosen and differing_assets(wanted, allocation, tolerance):
                found |= dates & chosen
    return found


def carried(branches: list[Branch], rebalances: Days, within: Days) -> dict[Allocation, Days]:
    """Each allocation, from the rebalance dates that chose it until the next one."""
    chosen: dict[Allocation, Days] = {}
    for branch in branches:
        if on := branch.chosen & rebalances:
            chosen[branch.allocation] = chosen.get(branch.allocation, 0) | on
    between = within ^ rebalances
    return {allocation: days.carry(on, between) for allocation, on in chosen.items()}
