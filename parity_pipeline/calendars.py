"""Trading calendars by their exchange_calendars names, and the timelines that number their sessions."""

from bisect import bisect_left, bisect_right
from datetime import date, datetime, timedelta
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline import days
from parity_pipeline.days import Days
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits

Dates: TypeAlias = NDArray[np.datetime64]

_SETTLING = timedelta(minutes=15)  # for the closing auction to reach a vendor's feed
# Building a calendar costs nearly the same for any span, so one span serves nearly every run.
_USUAL_YEARS = range(1985, 2045)
_ALL_YEARS = range(limits.FIRST_DATE.year - 1, limits.LAST_DATE.year + 2)


class Calendar(Struct, frozen=True):
    """An exchange's sessions and time zone. `calendar_named` checks the name."""

    name: str

    @property
    def zone(self) -> str:
        return str(_exchange(self.name, _USUAL_YEARS).tz)

    def sessions(self, start: date, end: date) -> Dates:
        """From `start` to `end`, both included. There are none where the holidays are not known."""
        known = _sessions(self.name, _years(start, end))
        return known[known.searchsorted(np.datetime64(start)) : known.searchsorted(np.datetime64(end), "right")]

    def is_session(self, dates: Dates) -> NDArray[np.bool_]:
        if not len(dates):
            return np.zeros(0, np.bool_)
        sessions = self.sessions(dates.min().item(), dates.max().item())
        return np.isin(dates.view(np.int64), sessions.view(np.int64), kind="table")

    def require_known(self, start: date, end: date) -> None:
        """Some calendars know their holidays for a few decades only. Other dates must not pass for closed days."""
        exchange = _exchange(self.name, _USUAL_YEARS)
        first, last = exchange.bound_min(), exchange.bound_max()
        if first is not None and start < first.date():
            raise InputError(f"{start} is before {first.date()}, where the calendar {self.name} begins")
        if last is not None and end > last.date():
            raise InputError(f"{end} is after {last.date()}, where the calendar {self.name} ends")

    def closing_time(self, session: date) -> datetime:
        """When the session's closing prices are final."""
        close: datetime = _exchange(self.name, _years(session, session)).session_close(session).to_pydatetime()
        return close + _SETTLING

    def last_closed_session(self, now: datetime) -> date:
        """The latest session whose closing prices are final."""
        closes = _exchange(self.name, _years(now.date(), now.date())).closes
        last: date = closes[closes + _SETTLING <= now].index[-1].date()
        return last


XNYS = Calendar("XNYS")


def calendar_named(name: str) -> Calendar:
    """Any name or alias that exchange_calendars knows, in any letter case."""
    import exchange_calendars

    known = {one.upper(): one for one in exchange_calendars.get_calendar_names()}
    if name.upper() not in known:
        nearest = [known[one] for one in get_close_matches(name.upper(), known)] or ["XNYS", "XLON", "24/7"]
        raise InputError(f"calendar: exchange_calendars does not know {name!r}; it has {', '.join(nearest)} and others")
    return Calendar(exchange_calendars.resolve_alias(known[name.upper()]))


def _years(start: date, end: date) -> range:
    return _USUAL_YEARS if start.year in _USUAL_YEARS and end.year in _USUAL_YEARS else _ALL_YEARS


@cache
def _exchange(name: str, years: range) -> Any:
    from exchange_calendars import get_calendar

    start, end = date(years[0], 1, 1), date(years[-1], 12, 31)
    try:
        return get_calendar(name, start=start, end=end)
    except ValueError:  # past the years for which it has holidays
        default = get_calendar(name)
        first, last = default.bound_min(), default.bound_max()
        return get_calendar(
            name, start=max(start, first.date()) if first else start, end=min(end, last.date()) if last else end
        )


@cache
def _sessions(name: str, years: range) -> Dates:
    sessions: Dates = _exchange(name, years).sessions.to_numpy().astype("datetime64[D]")
    sessions.flags.writeable = False
    return sessions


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
