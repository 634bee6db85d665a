"""A recording's rows on a market's sessions. A row sets a target from its date's close until the next row."""

from datetime import date

import numpy as np
from numpy.typing import NDArray

from parity_pipeline import days
from parity_pipeline.calendars import Calendar, Dates, Timeline
from parity_pipeline.engines.market import DateRange, Market
from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.engines.recording.reading import Recording
from parity_pipeline.errors import InputError
from parity_pipeline.targets import NOTHING, Holdings, Remarks, Targets

_DAILY_SHARE = 0.9
_FEWEST_DAILY_ROWS = 5


def place(
    recording: Recording, market: Market, date_range: DateRange, options: ReadingOptions, notes: tuple[str, ...] = ()
) -> Targets:
    timeline = market.timeline
    positions = effective_positions(recording, timeline, options)
    if not date_range.is_start_given:
        _require_no_earlier_targets(recording, date_range.start)
        positions = np.maximum(positions, days.first(date_range.sessions))
    # Of the rows that fall on one session, the latest counts.
    takes_effect = np.append(positions[1:] != positions[:-1], True) & (positions < len(timeline))
    sessions = positions[takes_effect]
    stated = days.from_positions(sessions)
    latest_row = days.to_flags(stated, len(timeline)).cumsum()
    is_daily = not options.lists_changes and _is_daily(sessions, market)
    if options.lists_changes:
        rebalances = None
    elif recording.rebalances is not None:
        rebalances = days.from_positions(sessions[recording.rebalances[takes_effect]])
    else:
        rebalances = None if is_daily else stated
    return Targets(
        timeline=timeline,
        allocations=recording.allocations,
        holdings=Holdings.of_rows(np.append(NOTHING, recording.rows[takes_effect])[latest_row]),
        present=days.since(date_range.priced, days.first(stated)) if stated else 0,
        stated=stated,
        is_daily=is_daily,
        rebalances=rebalances,
        remarks=Remarks(
            unused_rows=_count_unused(positions, takes_effect, date_range),
            closed_days=days.from_positions(sessions[timeline.dates[sessions] != recording.dates[takes_effect]]),
            ignored_columns=recording.ignored,
            notes=notes,
        ),
    )


def effective_positions(recording: Recording, timeline: Timeline, options: ReadingOptions) -> NDArray[np.intp]:
    """The session on which each row would take effect."""
    sessions, dates = timeline.dates.view(np.int64), recording.dates.view(np.int64)
    if options.closed_days_count_before:
        return np.maximum(sessions.searchsorted(dates, "right") - 1, 0)
    return sessions.searchsorted(dates)


def has_daily_rows(dates: Dates, calendar: Calendar) -> bool:
    """Whether there are about as many rows as the calendar has sessions, on whichever days."""
    return _are_most(len(dates), len(calendar.sessions(dates[0].item(), dates[-1].item())))


def _require_no_earlier_targets(recording: Recording, start: date) -> None:
    """The range starts with the prices. A program's last row before them carries in, and others would be lost."""
    earlier = int(recording.dates.searchsorted(np.datetime64(start)))
    if earlier > 1 and recording.rows[: earlier - 1].any():
        first = recording.dates[0]
        raise InputError(
            f"{recording.path}: has rows from {first}, before the first price. "
            f"To compare them, give --from {first}; to leave them out, --from {start}"
        )


def _is_daily(sessions: NDArray[np.intp], market: Market) -> bool:
    if not len(sessions):
        return False
    # On two recordings' own dates, weekdays must not pass for a sparse schedule beside a side that has every day.
    on_timeline = _are_most(len(sessions), sessions.item(-1) - sessions.item(0) + 1)
    return on_timeline or has_daily_rows(market.timeline.dates[sessions], market.calendar)


def _are_most(rows: int, sessions: int) -> bool:
    return rows >= _FEWEST_DAILY_ROWS and rows >= _DAILY_SHARE * sessions


def _count_unused(positions: NDArray[np.intp], takes_effect: NDArray[np.bool_], date_range: DateRange) -> int:
    unused = ~takes_effect | (positions > days.last(date_range.priced))
    if date_range.is_start_given:
        unused &= positions >= days.first(date_range.sessions)
    if date_range.is_end_given:
        unused &= positions <= days.last(date_range.sessions)
    return int(unused.sum())
