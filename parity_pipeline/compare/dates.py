"""Whether two sides have rows, and rebalance, on the same dates."""

from parity_pipeline import days
from parity_pipeline.compare.window import Window
from parity_pipeline.days import Days
from parity_pipeline.targets import Targets


def differing_dates(old: Targets, new: Targets, window: Window) -> Days | None:
    """None where neither side says enough to tell."""
    if not (old.is_daily or new.is_daily) and (old.rebalances is None or new.rebalances is None):
        return None
    return holes(old, window) | holes(new, window) | lone_rebalances(old, new, window)


def holes(side: Targets, window: Window) -> Days:
    """The sessions, after its first, for which a daily side has no row."""
    if not (side.is_daily and side.stated):
        return 0
    return days.since(window.compared & ~side.stated, days.first(side.stated))


def lone_rebalances(old: Targets, new: Targets, window: Window) -> Days:
    """The sessions on which only one side rebalances, from the date by which both have held something."""
    start = both_invested(old, new)
    if old.rebalances is None or new.rebalances is None or start is None:
        return 0
    return days.since((old.rebalances ^ new.rebalances) & window.days, start)


def both_invested(old: Targets, new: Targets) -> int | None:
    """The position by which both sides have held something."""
    before, after = old.holdings.invested, new.holdings.invested
    return max(days.first(before), days.first(after)) if before and after else None
