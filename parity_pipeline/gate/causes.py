"""The cause of each differing date, from what the two engines did on it."""

from collections.abc import Iterator

from parity_pipeline import days
from parity_pipeline.days import Days
from parity_pipeline.gate.cells import Clash, clashing_days, compare, differing_assets
from parity_pipeline.livefolio.decisions import Decisions, Step, Trace
from parity_pipeline.livefolio.features import DatedFeatures
from parity_pipeline.livefolio.terms import MIRRORED, Comparison, Feature, Operand
from parity_pipeline.waiver import Cause


def causes_of_dates(old: Decisions, new: Decisions, differing: Days) -> dict[Cause, Days]:
    """For dates on which only one side has a target, or only one rebalances."""
    missing = old.present ^ new.present
    if old.bounds and old.trace:
        missing = ~old.bounds.trading_days | old.bounds.moved
    return {"missing_bar": differing & missing, "schedule": differing & ~missing}


def causes_of_cells(
    old: Decisions, new: Decisions, clashes: list[Clash], market: DatedFeatures | None, tolerance: float
) -> dict[Cause, Days]:
    """For dates with a mismatched cell. Each gets one cause."""
    unexplained = clashing_days(clashes)
    found: dict[Cause, Days] = {}
    for cause, fitting in _candidates(old, new, clashes, market, tolerance):
        if own := unexplained & fitting:
            found[cause] = found.get(cause, 0) | own
            unexplained ^= own
            if not unexplained:
                break
    return found


def alien_days(old: Decisions, clashes: list[Clash], tolerance: float) -> Days:
    """Where the new side holds something that is none of the old side's allocations."""
    known = [branch.allocation for branch in old.trace.branches] if old.trace else old.holdings
    # A recording may hold thousands of allocations; only a few can be searched for a near match.
    near = known if old.trace or len(known) <= 64 else ()
    return clashing_days(
        clash
        for clash in clashes
        if clash.new not in known and all(differing_assets(other, clash.new, tolerance) for other in near)
    )


def same_band(one: Comparison, other: Comparison) -> bool:
    if one == other or not one.band or one.band.relative:
        return one == other
    return other == Comparison(one.right, MIRRORED[one.op], one.left, one.band)


def _candidates(
    old: Decisions, new: Decisions, clashes: list[Clash], market: DatedFeatures | None, tolerance: float
) -> Iterator[tuple[Cause, Days]]:
    """Each cause with the dates that it fits, in the order in which they win."""
    everywhere = days.before(days.last(new.present) + 1)
    misjudged = 0
    if old.trace and new.trace and market:
        assert new.rebalances is not None
        between = everywhere & ~new.rebalances
        # What v0.3 would decide on v0.4's dates tells a wrong decision from a right one on another date.
        parted = clashing_days(compare(old.trace.decisions, new.trace.decisions, new.rebalances, tolerance)[1])
        misjudged = days.carry(parted, between)
        yield "missing_bar", days.carry(_without_bars(old.trace.steps + new.trace.steps, market) & parted, between)
    if old.rebalances is not None and new.rebalances is not None and old.rebalances != new.rebalances:
        on_neither = everywhere & ~(old.rebalances | new.rebalances)
        for cause, dates in causes_of_dates(old, new, old.rebalances ^ new.rebalances).items():
            yield cause, days.carry(dates, on_neither) & ~misjudged
    if old.trace and new.trace and market:
        for cause, dates in _misreadings(old.trace, new.trace).items():
            yield cause, days.carry(dates, between)
    yield "weights", alien_days(old, clashes, tolerance)
    yield "rules", everywhere


def _without_bars(steps: list[Step], market: DatedFeatures) -> Days:
    found = 0
    for step in steps:
        for feature in step.comparison.features:
            bars = market.bars(feature.symbol)
            found |= step.reached & ~bars & ~days.before(days.first(bars))
    return found


def _misreadings(old: Trace, new: Trace) -> dict[Cause, Days]:
    """The rebalance dates on which v0.4's walk read another delay or series, or remembered otherwise."""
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
            found["delay"] |= step.reached  # v0.3 reads both delays, but not in this comparison
        for band in bands:
            if same_band(band.comparison, comparison):
                found["band_memory"] |= step.reached & band.reached & (step.true ^ band.true)
    return found


def _timeless(operand: Operand) -> Operand:
    return operand.undelayed if isinstance(operand, Feature) else operand
