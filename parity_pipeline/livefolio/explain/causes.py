"""The cause of each differing date, from what the two engines did on it."""

from collections.abc import Iterator

from parity_pipeline import days
from parity_pipeline.causes import Cause
from parity_pipeline.compare.differences import Differences
from parity_pipeline.compare.weights import differing_assets
from parity_pipeline.days import Days
from parity_pipeline.livefolio.decisions import Decisions, Step, Trace, V03Decisions, differing_choices
from parity_pipeline.livefolio.features import DatedFeatures
from parity_pipeline.livefolio.terms import MIRRORED, Comparison, Feature, Operand

# Where several fit, the first wins.
PRECEDENCE: tuple[Cause, ...] = (
    *("late_start", "missing_bar", "schedule", "delay", "feature", "band_memory", "rules", "weights"),
)


def causes_of_faults(
    old: Decisions, new: Decisions, differences: Differences, features: DatedFeatures, tolerance: float
) -> dict[Cause, Days]:
    """Each date that fails a check, under one cause."""
    by_cell = causes_of_cells(old, new, differences.divergent, features, tolerance)
    by_date = causes_of_dates(old, new, differences.dates) | {"late_start": differences.late_start}
    faults: dict[Cause, Days] = {}
    taken = 0
    for cause in PRECEDENCE:
        if own := (by_cell.get(cause, 0) | by_date.get(cause, 0)) & ~taken:
            faults[cause] = own
            taken |= own
    return faults


def causes_of_dates(old: Decisions, new: Decisions, differing: Days) -> dict[Cause, Days]:
    """For dates on which only one side has a target, or only one rebalances."""
    missing = 0
    for side in (old, new):
        if isinstance(side, V03Decisions):
            missing |= ~side.bounds.trading_days | side.bounds.moved
    return {"missing_bar": differing & missing, "schedule": differing & ~missing}


def causes_of_cells(
    old: Decisions, new: Decisions, divergent: Days, features: DatedFeatures, tolerance: float
) -> dict[Cause, Days]:
    """For dates with a mismatched cell. Each gets one cause."""
    found: dict[Cause, Days] = {}
    candidates = _candidates(old, new, divergent, features, tolerance)
    while divergent:
        cause, fitting = next(candidates)
        if own := divergent & fitting:
            found[cause] = found.get(cause, 0) | own
            divergent ^= own
    return found


def days_with_foreign_weights(old: Decisions, new: Decisions, within: Days, tolerance: float) -> Days:
    """Where the new side holds something that is none of the old side's allocations."""
    known = set(old.allocations)
    foreign = days.union(
        chosen
        for allocation, chosen in new.trace.decisions
        if allocation not in known and chosen and all(differing_assets(other, allocation, tolerance) for other in known)
    )
    return new.walk.held(foreign) & within


def same_band(one: Comparison, other: Comparison) -> bool:
    if one == other or not one.band or one.band.relative:
        return one == other
    return other == Comparison(one.right, MIRRORED[one.op], one.left, one.band)


def _candidates(
    old: Decisions, new: Decisions, divergent: Days, features: DatedFeatures, tolerance: float
) -> Iterator[tuple[Cause, Days]]:
    """Each cause with the dates that it fits, in the order in which they win."""
    everywhere = days.before(days.last(divergent) + 1)
    between = everywhere & ~new.rebalances
    # What the old side would decide on the new one's dates tells a wrong decision from a right one on another date.
    parted = differing_choices(old.trace.decisions, new.trace.decisions, new.rebalances, tolerance)
    if without_bars := _without_bars(old.trace.steps + new.trace.steps, features) & parted:
        yield "missing_bar", days.carry(without_bars, between)
    if old.rebalances != new.rebalances:
        on_neither, misjudged = everywhere & ~(old.rebalances | new.rebalances), days.carry(parted, between)
        for cause, dates in causes_of_dates(old, new, old.rebalances ^ new.rebalances).items():
            yield cause, days.carry(dates, on_neither) & ~misjudged
    for cause, dates in _misreadings(old.trace, new.trace).items():
        yield cause, days.carry(dates & new.rebalances, between)
    yield "weights", days_with_foreign_weights(old, new, divergent, tolerance)
    yield "rules", everywhere


def _without_bars(steps: list[Step], features: DatedFeatures) -> Days:
    found = 0
    for step in steps:
        for feature in step.comparison.features:
            bars = features.bars(feature.symbol)
            found |= step.reached & ~bars & ~days.before(days.first(bars))
    return found


def _misreadings(old: Trace, new: Trace) -> dict[Cause, Days]:
    """The rebalance dates on which the new side's walk read another delay or series, or remembered otherwise."""
    read = {feature for step in old.steps for feature in step.comparison.features}
    series = {feature.undelayed for feature in read}
    operands = {frozenset((step.comparison.left, step.comparison.right)) for step in old.steps}
    timeless = {frozenset(map(_timeless, pair)) for pair in operands}
    bands = [step for step in old.steps if step.comparison.remembers]
    found: dict[Cause, Days] = {"delay": 0, "feature": 0, "band_memory": 0}
    for step in new.steps:
        if not step.reached:
            continue
        comparison = step.comparison
        for feature in comparison.features:
            if feature not in read:
                found["delay" if feature.undelayed in series else "feature"] |= step.reached
        own = frozenset((comparison.left, comparison.right))
        if own not in operands and frozenset(map(_timeless, own)) in timeless:
            found["delay"] |= step.reached  # the old side reads both delays, but not in this comparison
        for band in bands:
            if same_band(band.comparison, comparison):
                found["band_memory"] |= step.reached & band.reached & (step.true ^ band.true)
    return found


def _timeless(operand: Operand) -> Operand:
    return operand.undelayed if isinstance(operand, Feature) else operand
