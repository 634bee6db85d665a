"""The sessions that are compared."""

import numpy as np
from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.calendars import Timeline
from parity_pipeline.compare.sides import Period, Sides
from parity_pipeline.days import Days
from parity_pipeline.errors import InputError

MOST_UNCOVERED = 250  # sessions at either end of a range


class Window(Struct, frozen=True, gc=False, kw_only=True):
    """`days`, `warmup`, `last_bar` and `unfinished` divide the range between them."""

    days: Days
    compared: Days  # those of `days` on which weights are compared
    warmup: Days
    last_bar: Days
    unfinished: Days
    shared_holes: Days = 0  # both sides are daily, and neither has a row
    clipped: Days = 0  # a recorded side holds something, and an allowance removes the session


def unclipped_window(sides: Sides) -> Window:
    """From the first session on which either side holds something. A side that starts late or stops early fails."""
    date_range = sides.date_range
    require_prices_cover(sides, date_range.priced)
    invested = sides.old.holdings.invested | sides.new.holdings.invested
    window = window_from(sides, days.first(invested) if invested else None, date_range.priced, date_range.priced)
    require_recent_rows(sides, window)
    _require_early_rows(sides)
    return window


def window_from(sides: Sides, start: int | None, covered: Days, finished: Days) -> Window:
    """`covered` is the range up to the last bar, and `finished` is that up to an unfinished period."""
    if sides.finished:
        finished &= _finished_periods(sides.market.timeline, covered, sides.finished)
    window = 0 if start is None else days.since(finished, start)
    holes = _shared_holes(sides) & window
    return Window(
        days=window,
        compared=window ^ holes,
        warmup=finished ^ window,
        last_bar=sides.date_range.sessions ^ covered,
        unfinished=covered ^ finished,
        shared_holes=holes,
    )


def require_prices_cover(sides: Sides, covered: Days) -> None:
    date_range = sides.date_range
    if (uncovered := (date_range.sessions ^ covered).bit_count()) > MOST_UNCOVERED:
        ending = sides.market.timeline.last(covered)
        raise InputError(
            f"the prices do not cover the range {date_range.start} to {date_range.end}: "
            + (f"they end on {ending}, {uncovered:,} sessions short" if ending else "they have no bar in it")
            + ". Refresh them, or change the range"
        )


def require_recent_rows(sides: Sides, window: Window) -> None:
    """Carrying two stale targets forward for years would pass, and would test nothing."""
    timeline, rows = sides.market.timeline, sides.old.stated | sides.new.stated
    closing = days.since(window.days, max(days.last(window.days) + 1 - MOST_UNCOVERED, 0))
    if closing and not rows & closing:
        last_row = timeline.last(rows & days.before(days.first(closing)))
        _refuse_uncovered(sides, closing, f"the last before that is on {last_row}")


def _require_early_rows(sides: Sides) -> None:
    date_range, rows = sides.date_range, sides.old.stated | sides.new.stated
    opening = date_range.sessions & days.before(days.first(date_range.sessions) + MOST_UNCOVERED)
    if date_range.is_start_given and opening and not rows & opening:
        later = sides.market.timeline.first(days.since(rows, days.first(opening)))
        _refuse_uncovered(sides, opening, f"the first after that is on {later}" if later else "nor one after that")


def _refuse_uncovered(sides: Sides, sessions: Days, nearest_row: str) -> None:
    if sides.old.lists_changes and sides.new.lists_changes:
        return
    timeline = sides.market.timeline
    raise InputError(
        f"the range is not covered: neither side has a row from {timeline.first(sessions)} to "
        f"{timeline.last(sessions)}; {nearest_row}. Change --from or --to or, if both sides list only their changes, "
        "give --changes old --changes new"
    )


def _shared_holes(sides: Sides) -> Days:
    old, new = sides.old, sides.new
    if not (old.is_daily and new.is_daily):
        return 0
    both_have_later_rows = days.before(max(min(days.last(old.stated), days.last(new.stated)), 0))
    return both_have_later_rows & ~(old.stated | new.stated)


def _finished_periods(timeline: Timeline, covered: Days, period: Period) -> Days:
    dates = timeline.dates
    # Day 0 is a Thursday, and weeks begin on Monday.
    periods = (dates.view(np.int64) + 3) // 7 if period == "week" else dates.astype("datetime64[M]")
    period_ends = days.from_flags(periods[1:] != periods[:-1])
    return days.before(days.last(period_ends & covered) + 1)
