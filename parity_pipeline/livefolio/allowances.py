"""The dates that a v0.3 strategy's own ways take off the ends of a range, and the checks that keep that honest."""

from msgspec.structs import replace

from parity_pipeline import days
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.window import Window, require_prices_cover, require_recent_rows, window_from
from parity_pipeline.days import Days
from parity_pipeline.livefolio.decisions import V03Decisions, V04Decisions
from parity_pipeline.targets import Targets


def port_window(sides: Sides, old: V03Decisions) -> Window:
    """For our own two engines: from the first date on which both have a target. `late_start` guards that."""
    covered, finished = old.bounds.covered, old.bounds.finished
    require_prices_cover(sides, covered)
    both = sides.old.present & sides.new.present & finished
    window = window_from(sides, days.first(both) if both else None, covered, finished)
    return window if window.days == both else replace(window, compared=window.days & both)


def described_window(sides: Sides, old: V03Decisions) -> Window:
    """For any other engine beside a v0.3 strategy. Nothing that the engine does can make the allowances larger."""
    covered, finished, ready = old.bounds.covered, old.bounds.finished, old.bounds.ready
    require_prices_cover(sides, covered)
    starts = [_first_target(side, ready) for side in (sides.old, sides.new)]
    start = None if None in starts else max(one for one in starts if one is not None)
    if ready is not None and (warm := days.since(old.rebalances, ready)):
        start = days.first(warm) if start is None else min(start, days.first(warm))
    window = window_from(sides, start, covered, finished)
    require_recent_rows(sides, window)
    return replace(window, clipped=sides.new.holdings.invested & sides.new.present & window.warmup)


def port_dates(old: V03Decisions, new: V04Decisions, window: Window) -> Days:
    """The dates on which only one side has a target, or only one rebalances."""
    if not window.days:
        return 0
    inside = (old.present ^ new.present | old.rebalances ^ new.rebalances) & window.days
    # Before the window too, or a slower schedule would pass for warm-up.
    warmup = days.span(days.first(old.bounds.trading_days), days.first(window.days) - 1)
    return inside | (old.rebalances ^ new.scheduled) & warmup


def late_start(old: V03Decisions, new: V04Decisions) -> Days:
    """The dates from v0.4's first needless skip to its first target."""
    if old.bounds.ready is None:
        return 0
    skipped = days.since(new.scheduled ^ new.rebalances, old.bounds.ready)
    return skipped and days.span(days.first(skipped), max(days.first(new.present) - 1, days.last(skipped)))


def _first_target(side: Targets, ready: int | None) -> int | None:
    """Rows that hold nothing before every indicator has a value are warm-up."""
    warm_rows = 0 if ready is None else days.since(side.stated, ready)
    targets = (side.holdings.invested | warm_rows) & side.present
    return days.first(targets) if targets else None
