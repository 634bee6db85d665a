"""How much of a strategy a history put to the test."""

from datetime import date
from functools import lru_cache

import numpy as np
from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.days import Days
from parity_pipeline.engines.history import History, Step
from parity_pipeline.engines.v03 import V03Engine
from parity_pipeline.engines.v04 import V04Engine
from parity_pipeline.gate.stages import Course
from parity_pipeline.strategy import terms
from parity_pipeline.strategy.terms import Comparison, Side, describe_allocation

FEW_REBALANCES = 12

_positions = lru_cache(maxsize=256)(days.positions)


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


def count_switches(history: History, window: Days) -> int:
    after_the_first = window & window << 1
    return sum([(days.run_starts(held) & after_the_first).bit_count() for held in history.holdings.values()])


def unreached_branches(history: History, side: Side, window: Days) -> list[Unreached]:
    if history.trace is None:
        return []
    decided = (history.rebalances or 0) & window
    return [
        Unreached(side, branch.place, describe_allocation(branch.allocation))
        for branch in history.trace.branches
        if not branch.chosen & decided
    ]


def closest_call(old: History, new: History, course: Course, window: Days) -> tuple[ClosestCall, Comparison] | None:
    """Among v0.3's decisions, or v0.4's where another engine stands in for v0.3."""
    history, engine = (old, course.v03) if old.trace else (new, course.v04)
    decided = (history.rebalances or 0) & window
    nearest: tuple[float, int, float, float] = (np.inf, 0, 0.0, 0.0)
    comparison = None
    with np.errstate(all="ignore"):
        for step in history.trace.steps if history.trace else ():
            if (on := step.reached & decided) and (call := _nearest(step, engine, on)) < nearest:
                nearest, comparison = call, step.comparison
    if comparison is None:
        return None
    margin, position, value, edge = nearest
    return ClosestCall(course.timeline[position], str(comparison), value, edge, margin), comparison


def _nearest(step: Step, engine: V03Engine | V04Engine, on: Days) -> tuple[float, int, float, float]:
    comparison, dates = step.comparison, _positions(on)
    values, edges = engine.values(comparison.left)[dates], engine.values(comparison.right)[dates]
    if comparison.band:
        low, high = engine.edges(comparison.band, edges)
        if comparison.op == "eq":
            edges = np.where(abs(values - low) < abs(values - high), low, high)
        else:
            stay, turn = (low, high) if comparison.op == "gt" else (high, low)
            for memory, edge in ((step.was_true, stay), (step.was_false, turn)):
                remembered = dates.searchsorted(days.positions(memory & on))
                edges[remembered] = edge[remembered]
    margins = values - edges
    if not any(feature.kind in terms.FRACTIONS for feature in comparison.features):
        margins /= edges
    best = np.fmin(abs(margins), np.inf).argmin()  # fmin turns a missing value into infinity
    return abs(margins.item(best)), dates.item(best), values.item(best), edges.item(best)
