"""What a livefolio engine decided on each date, and how."""

from collections.abc import Iterable, Sequence
from functools import cached_property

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


class Walk(Struct, frozen=True, eq=False, gc=False, kw_only=True):
    """Which branch an engine takes on each date. Strategies that differ only in their weights share one.

    v0.3's covers every trading day, as if each were a rebalance date.
    """

    steps: list[Step]
    places: list[str]  # of the branches
    chosen: list[Days]  # for each branch
    rebalances: Days
    present: Days  # the dates with a target
    in_range: Days

    def held(self, chosen: Days) -> Days:
        """From those of `chosen` that are rebalance dates, until the next one. It may reach past `present`."""
        return days.carry(chosen & self.rebalances, self.in_range ^ self.rebalances)


class Trace:
    """A walk, with the allocation at the end of each branch."""

    def __init__(self, walk: Walk, allocations: Sequence[Allocation]) -> None:
        self.steps = walk.steps
        self.branches = list(map(Branch, walk.places, allocations, walk.chosen))
        self.decisions = list(zip(allocations, walk.chosen, strict=True))


class Bounds(Struct, frozen=True, gc=False):
    """What the window and the checks need to know of v0.3."""

    trading_days: Days
    covered: Days  # the range, up to the last bar
    finished: Days  # `covered`, up to the rebalance of an unfinished period
    moved: Days  # rebalance dates gained or lost through missing trading days
    ready: int | None  # the position by which every indicator has had a value


class Decisions(Struct, frozen=True, dict=True):
    walk: Walk
    allocations: tuple[Allocation, ...]  # for each branch

    @property
    def present(self) -> Days:
        return self.walk.present

    @property
    def rebalances(self) -> Days:
        return self.walk.rebalances

    @cached_property
    def trace(self) -> Trace:
        return Trace(self.walk, self.allocations)


class V03Decisions(Decisions, frozen=True):
    bounds: Bounds


class V04Decisions(Decisions, frozen=True):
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
