"""The calendar patterns on which strategies rebalance, and which of them some dates keep."""

import calendar
from collections.abc import Iterator
from math import gcd, log

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline import days
from parity_pipeline.days import Days
from parity_pipeline.engines.market import Market

# How unlikely some dates must be by chance, as a natural logarithm, before a pattern is believed. There are many
# rare patterns, so one of them is the more likely to fit; a variant must also beat the pattern that it narrows.
_COMMON, _LESS_COMMON, _RARE, _VARIANT = 6.0, 9.0, 11.0, 12.0
_STRAYS = 0.05  # the share of dates that may fall outside a pattern, as holidays push some
_STRAY_COST = 4.0
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Pattern(Struct, frozen=True):
    words: str  # they follow "rebalances"
    sessions: Days
    doubt: float


def pattern_of(dates: Days, span: Days, market: Market) -> Pattern | None:
    """The pattern that best accounts for some dates of `span`, if chance would not. It may have further dates."""
    count = dates.bit_count()
    if count < 2 or 2 * count > span.bit_count() + 2:
        return None

    def evidence(pattern: Pattern) -> float:
        strays = (dates & ~pattern.sessions).bit_count()
        if strays > _STRAYS * count:
            return 0
        rarity = log(span.bit_count() / (pattern.sessions & span).bit_count())
        return (count - strays) * rarity - strays * _STRAY_COST - pattern.doubt

    best = max([*market.shared(_catalogue), *_even_spacing(dates, market)], key=evidence)
    return best if evidence(best) > 0 else None


def _even_spacing(dates: Days, market: Market) -> Iterator[Pattern]:
    positions = days.positions(dates)
    if (step := gcd(*np.diff(positions).tolist())) > 1:
        sessions = days.from_positions(np.arange(positions[0] % step, len(market.timeline), step))
        words = f"every {step} sessions, as on {market.timeline[positions.item(0)]}"
        yield Pattern(words, sessions, _RARE + 2 * log(step))  # the step and its phase were fitted


def _catalogue(market: Market) -> list[Pattern]:
    patterns = _flagged_patterns(market.timeline.dates)
    return [Pattern(f"on {words}", days.from_flags(flags), doubt) for words, flags, doubt in patterns]


def _flagged_patterns(dates: NDArray[np.datetime64]) -> Iterator[tuple[str, NDArray[np.bool_], float]]:
    weeks, weekdays = np.divmod(dates.view(np.int64) + 3, 7)  # day 0 is a Thursday
    month_starts = dates.astype("datetime64[M]")
    months, day_of_month = month_starts.view(np.int64), (dates - month_starts).view(np.int64) + 1
    periods = {"week": weeks, "month": months, "quarter": months // 3, "half year": months // 6, "year": months // 12}
    for period, numbers in periods.items():
        doubt = _COMMON if period in ("week", "month") else _LESS_COMMON
        yield f"each {period}'s first session", _firsts(numbers), doubt
        yield f"each {period}'s last session", _lasts(numbers), doubt
    for weekday, name in enumerate(_WEEKDAYS):
        yield f"each week's {name}", weekdays == weekday, _VARIANT if name in ("Monday", "Friday") else _LESS_COMMON
        for week in range(4):
            is_nth = (weekdays == weekday) & ((day_of_month - 1) // 7 == week)
            yield f"each month's {_ordinal(week + 1)} {name}", is_nth, _VARIANT
    for phase in (1, 2):
        name, quarters = calendar.month_name[phase], (months - phase) // 3
        yield f"the last session of every third month, such as {name}", _lasts(quarters), _RARE
        name = calendar.month_name[phase + 1]
        yield f"the first session of every third month, such as {name}", _firsts(quarters), _RARE
    yield "each month's first calendar day, if that is a session", day_of_month == 1, _VARIANT
    is_month_end = (dates + np.timedelta64(1, "D")).astype("datetime64[M]") != month_starts
    yield "each month's last calendar day, if that is a session", is_month_end, _VARIANT
    moved_on = _firsts(months) & ~np.append(True, is_month_end[:-1])
    yield (
        "each month's last calendar day or, if that is closed, the next session",
        is_month_end | moved_on,
        _LESS_COMMON,
    )
    order = np.arange(len(dates))
    from_start, from_end = order - months.searchsorted(months), months.searchsorted(months, "right") - order
    for nth in range(2, 21):
        yield f"each month's {_ordinal(nth)} session", from_start == nth - 1, _RARE
        yield f"each month's {_ordinal(nth)} session from the end", from_end == nth, _RARE
    for day in range(2, 29):
        is_due = _firsts(months - (day_of_month < day))
        yield f"each month's first session from the {_ordinal(day)}", is_due, _VARIANT


def _firsts(periods: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.append(True, periods[1:] != periods[:-1])


def _lasts(periods: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.append(periods[1:] != periods[:-1], True)


def _ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
