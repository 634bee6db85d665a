"""The dates of generated histories. They lie where the pair's own range and waivers mean what they do in a check."""

from datetime import date

import numpy as np
from msgspec import Struct

from parity_pipeline.calendars import Calendar, Dates
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits

_USUAL_END = date(2025, 12, 31)  # fixed, so that a seed gives the same prices on any day
_USUAL_WARMUP = 260  # a branch may look back a year, even if the first target needs less
_FEWEST_COMPARED, _MOST_COMPARED = 60, 900
_LONGEST_LEAD_IN = 1300  # beyond the warm-up
_SPARE_SESSIONS = 2600


class Span(Struct, frozen=True, kw_only=True):
    """The sessions from which a history takes a stretch."""

    sessions: Dates
    warmup: int  # the sessions that a history has before those on which it is meant to be compared
    is_start_fixed: bool
    is_end_fixed: bool

    @property
    def longest(self) -> int:
        """The most sessions that a history has, but for the few long ones."""
        return len(self.sessions) if self.is_start_fixed and self.is_end_fixed else self.warmup + _MOST_COMPARED

    def stretch(self, random: np.random.Generator, *, is_long: bool = False) -> Dates:
        total = len(self.sessions)
        compared = int(random.integers(_FEWEST_COMPARED, _MOST_COMPARED)) * (3 if is_long else 1)
        length = min(self.warmup + compared, total)
        if self.is_end_fixed:
            return self.sessions if self.is_start_fixed else self.sessions[-length:]
        stop = int(random.integers(length, total + 1))
        if self.is_start_fixed:  # the long ones reach past any waiver
            return self.sessions[: stop if is_long else length]
        return self.sessions[stop - length : stop]


def usual_end(start: date | None) -> date:
    """For a pair with no `to` and no prices."""
    return min(max(_USUAL_END, date(start.year + 3, 12, 31)), limits.LAST_DATE) if start else _USUAL_END


def span_of(
    calendar: Calendar,
    *,
    warmup: int,
    start: date | None,
    end: date | None,
    priced: tuple[date, date] | None = None,
    has_waivers: bool = False,
) -> Span:
    """`priced` is the first and last date of the user's prices.

    A `start` or a waiver may be there to set a difference in warm-up aside, so the histories of such a pair begin
    where the user's prices do.
    """
    warmup = max(warmup, _USUAL_WARMUP)
    last = end or (priced[1] if priced and priced[1] > (start or date.min) else usual_end(start))
    years = (warmup + _SPARE_SESSIONS) // 240 + 1
    earliest = date(max((start or last).year - years, limits.FIRST_DATE.year), 1, 1)
    has_real_start = priced is not None and priced[0] < last and (start is not None or has_waivers)
    if priced and (has_real_start or not start):
        earliest = min(priced[0], start or last) if has_real_start else min(priced[0], earliest)
    sessions = calendar.sessions(earliest, last)
    if len(sessions) < 2 or (start and np.datetime64(start) > sessions[-1]):
        raise InputError(f"{calendar.name} has too few sessions from {start or earliest} to {last}")
    if start:
        before = int(sessions.searchsorted(np.datetime64(start)))
        lead_in = min(before, warmup + (_LONGEST_LEAD_IN if has_real_start else _FEWEST_COMPARED))
        sessions, warmup = sessions[before - lead_in :], max(lead_in, warmup)
    return Span(
        sessions=sessions, warmup=warmup, is_start_fixed=bool(start) or has_real_start, is_end_fixed=end is not None
    )
