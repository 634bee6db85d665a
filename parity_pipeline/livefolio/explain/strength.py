"""How much of a strategy a history put to the test."""

import math
from datetime import date

from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.assets import describe_allocation
from parity_pipeline.days import Days
from parity_pipeline.gate.margins import Margin
from parity_pipeline.gate.stages import Course, Gate
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.terms import Comparison, Side

FEW_REBALANCES = 12

_NO_MARGIN = Margin(math.inf, 0, 0.0, 0.0)


class Unreached(Struct, frozen=True, gc=False):
    side: Side
    place: str
    target: str


class ClosestCall(Struct, frozen=True, gc=False):
    """The decision nearest to going the other way.

    `margin` is the distance from the value to its threshold or band edge, as a share of that edge.
    Returns, volatilities and drawdowns are shares already, so theirs is the plain distance.
    """

    date: date
    comparison: str
    value: float
    edge: float
    margin: float


def count_switches(history: Decisions, window: Days) -> int:
    after_the_first = window & window << 1
    return sum([(days.run_starts(held) & after_the_first).bit_count() for held in history.holdings.values()])


def unreached_branches(history: Decisions, side: Side, window: Days) -> list[Unreached]:
    if history.trace is None:
        return []
    decided = (history.rebalances or 0) & window
    return [
        Unreached(side, branch.place, describe_allocation(branch.allocation))
        for branch in history.trace.branches
        if not branch.chosen & decided
    ]


def closest_call(
    gate: Gate, course: Course, old: Decisions, new: Decisions, window: Days
) -> tuple[ClosestCall, Comparison] | None:
    """Among v0.3's decisions, or v0.4's where another engine stands in for v0.3."""
    history, engine = (old, course.v03) if old.trace else (new, course.v04)
    decided = (history.rebalances or 0) & window
    least, comparison = _NO_MARGIN, None
    for step in history.trace.steps if history.trace else ():
        on = step.reached & decided
        if on and (margin := gate.least_margin(engine, step.comparison, on, step.was_true, step.was_false)) < least:
            least, comparison = margin, step.comparison
    if comparison is None:
        return None
    day = course.timeline[least.position]
    return ClosestCall(day, str(comparison), least.value, least.edge, least.size), comparison
