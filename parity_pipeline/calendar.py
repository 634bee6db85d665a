"""The sessions of XNYS, and the timelines that number dates for `days`."""

from bisect import bisect_left, bisect_right
from datetime import date, datetime, timedelta
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from parity_pipeline import days
from parity_pipeline.days import Days

Dates: TypeAlias = NDArray[np.datetime64]

NEW_YORK = "America/New_York"
_SETTLING = timedelta(minutes=15)  # for the closing auction to reach a vendor's feed


def sessions(start: date, end: date) -> Dates:
    """The XNYS sessions from `start` to `end`, both included."""
    decades = _decades(start.year // 10, end.year // 10)
    return decades[decades.searchsorted(np.datetime64(start)) : decades.searchsorted(np.datetime64(end), "right")]


def is_session(dates: Dates) -> NDArray[np.bool_]:
    if not len(dates):
        return np.zeros(0, np.bool_)
    return np.isin(dates.view(np.int64), sessions(dates.min().item(), dates.max().item()).view(np.int64), kind="table")


def last_closed_session(now: datetime) -> date:
    """The latest session whose closing prices are final."""
    import exchange_calendars

    closes = exchange_calendars.get_calendar(
        "XNYS", start=now.date() - timedelta(30), end=now.date() + timedelta(1)
    ).closes
    last: date = closes[closes + _SETTLING <= now].index[-1].date()
    return last


@cache
def _decades(first: int, last: int) -> Dates:
    from exchange_calendars.exchange_calendar_xnys import XNYSExchangeCalendar

    # Building the calendar works out every holiday and closing time to 2200. Its rules alone, asked
    # for these years, give the same sessions in a third of the time.
    rules = XNYSExchangeCalendar.__new__(XNYSExchangeCalendar)
    start, end = f"{first * 10}-01-01", f"{last * 10 + 10}-01-01"
    closed = [day.date() for day in (*rules.regular_holidays.holidays(start, end), *rules.adhoc_holidays)]
    every_day = np.arange(start, end, dtype="datetime64[D]")
    found: Dates = every_day[np.is_busday(every_day, holidays=closed)]
    return found


class Timeline:
    """Dates in order. A date's index is its position in every set of `Days` on this timeline."""

    def __init__(self, dates: Dates) -> None:
        self.dates = dates
        self._dates: list[date] = dates.tolist()

    def __len__(self) -> int:
        return len(self._dates)

    def __getitem__(self, position: int) -> date:
        return self._dates[position]

    def between(self, start: date, end: date) -> Days:
        return days.span(bisect_left(self._dates, start), bisect_right(self._dates, end) - 1)

    def days_of(self, dates: Dates) -> Days:
        return days.from_flags(np.isin(self.dates, dates))

    def first(self, some: Days) -> date | None:
        return self._dates[days.first(some)] if some else None

    def last(self, some: Days) -> date | None:
        return self._dates[days.last(some)] if some else None
