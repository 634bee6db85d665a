"""A column of dates or timestamps, however it is spelt, as trading dates."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from parity_pipeline.calendars import XNYS, Dates
from parity_pipeline.io import limits

_TIME = r"(?:[T ,]+\d{1,2}:\d\d[\d:.]*(?: ?[AaPp][Mm])?(?P<zone> ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?))?)?"
_YEAR_FIRST = rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_TIME}"
_YEAR_LAST = rf"(?P<one>\d\d?)[-/.](?P<two>\d\d?)[-/.](?P<year>\d{{4}}|\d\d){_TIME}"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
_WORDS = rf"(?:[A-Za-z]+,? )?(?:\d\d?[ -]{_MONTH},?[ -]|{_MONTH} \d\d?,? )(?:\d{{4}}|\d\d){_TIME}"
_COUNT = r"(?:\d{5}|\d{8,19})(?:\.\d+)?"
_SPELLINGS = [re.compile(pattern) for pattern in (_YEAR_FIRST, _YEAR_LAST, _WORDS, _COUNT)]
_NO_DATE = np.datetime64("NaT", "D")


class AmbiguousDatesError(ValueError):
    pass


def looks_like_date(text: str) -> bool:
    return any(spelling.fullmatch(text) for spelling in _SPELLINGS)


def parse_dates(cells: pa.Array) -> Dates:
    """NaT where a cell is no date, or one outside the limits."""
    if pa.types.is_timestamp(cells.type) and cells.type.tz:
        stamps = pd.DatetimeIndex(cells.to_pandas())
        dates = _trading_dates(stamps, stamps.tz_localize(None))
    elif pa.types.is_temporal(cells.type):
        dates = cells.to_numpy(zero_copy_only=False).astype("datetime64[D]")
    else:
        dates = _from_text(cells.cast(pa.string()))
    return _within_limits(dates)


def _within_limits(dates: Dates) -> Dates:
    inside = (dates >= np.datetime64(limits.FIRST_DATE)) & (dates <= np.datetime64(limits.LAST_DATE))
    return np.where(inside, dates, _NO_DATE)


def _from_text(cells: pa.Array) -> Dates:
    with suppress(pa.ArrowInvalid):
        return np.asarray(cells.cast(pa.date32()).to_numpy(zero_copy_only=False), "datetime64[D]")
    cells = pc.utf8_trim_whitespace(cells.fill_null(""))
    dates = np.full(len(cells), _NO_DATE)
    # A file that two tools have written to may spell dates in two ways.
    for spelling, read in zip(_SPELLINGS, (_year_first, _year_last, _in_words, _counted), strict=True):
        if np.isnat(dates).any():
            fits = pc.match_substring_regex(cells, f"^{spelling.pattern}$").to_numpy(zero_copy_only=False)
            if fits.any():
                dates[fits] = read(cells.filter(fits))
    return dates


def _year_first(cells: pa.Array) -> Dates:
    parts = pc.extract_regex(cells, _YEAR_FIRST)
    dates = _assemble(*(parts.field(name).cast(pa.int64()).to_numpy() for name in ("year", "month", "day")))
    zoned = pc.not_equal(parts.field("zone"), "").to_numpy(zero_copy_only=False)
    if zoned.any():
        stamps = cells.filter(zoned)
        wall_clock = pc.replace_substring_regex(stamps, r" ?(Z|UTC|[+-]\d\d(:?\d\d)?)$", "")
        dates[zoned] = _trading_dates(_timestamps(stamps, "UTC"), _timestamps(wall_clock, None))
    return dates


def _timestamps(cells: pa.Array, zone: str | None) -> pd.DatetimeIndex:
    with suppress(pa.ArrowInvalid):
        return pd.DatetimeIndex(cells.cast(pa.timestamp("us", zone)).to_pandas())
    return pd.DatetimeIndex(pd.to_datetime(cells.to_pandas(), format="mixed", errors="coerce", utc=bool(zone)))


def _year_last(cells: pa.Array) -> Dates:
    parts = pc.extract_regex(cells, _YEAR_LAST)
    one, two, year = (parts.field(name).cast(pa.int64()).to_numpy() for name in ("one", "two", "year"))
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    readings = [_within_limits(_assemble(year, one, two)), _within_limits(_assemble(year, two, one))]
    unread = [np.isnat(dates).sum() for dates in readings]
    if any(unread) or np.array_equal(readings[0], readings[1]):
        return readings[int(np.argmin(unread))]
    on_sessions = [dates for dates in readings if XNYS.is_session(dates).all()]
    if len(on_sessions) != 1:
        example = cells[int(np.argmax(readings[0] != readings[1]))].as_py()
        raise AmbiguousDatesError(
            f"dates such as {example} are ambiguous: they could be day-first or month-first; write them as YYYY-MM-DD"
        )
    return on_sessions[0]


def _in_words(cells: pa.Array) -> Dates:
    without_time = pc.replace_substring_regex(cells, f"{_TIME}$", "")
    return _timestamps(without_time, None).to_numpy().astype("datetime64[D]")


def _counted(cells: pa.Array) -> Dates:
    """20240131, a spreadsheet's serial number, or Unix time in any unit."""
    counts = cells.cast(pa.float64()).to_numpy()
    if counts.max() < 1e5:
        return np.asarray(np.datetime64("1899-12-30") + counts.astype("timedelta64[D]"))
    if counts.max() < 3e7:
        whole = counts.astype(np.int64)
        return _assemble(whole // 10_000, whole // 100 % 100, whole % 100)
    while counts.max() > 5e9:
        counts = counts / 1000
    stamps = pd.DatetimeIndex(counts.astype("datetime64[s]"))
    return _trading_dates(stamps.tz_localize("UTC"), stamps)


def _assemble(year: NDArray[Any], month: NDArray[Any], day: NDArray[Any]) -> Dates:
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    return np.where((month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months), dates, _NO_DATE)


def _trading_dates(stamps: pd.DatetimeIndex, wall_clock: pd.DatetimeIndex) -> Dates:
    """Midnight, in UTC or the writer's zone, stands for its date. Any other instant has New York's date."""
    utc, wall = stamps.tz_convert(None).to_numpy(), wall_clock.to_numpy()
    new_york = stamps.tz_convert(XNYS.zone).tz_localize(None).to_numpy()
    utc_date, wall_date, new_york_date = (clock.astype("datetime64[D]") for clock in (utc, wall, new_york))
    at_the_open = new_york - new_york_date == np.timedelta64(570, "m")
    return np.select([utc == utc_date, (wall == wall_date) & ~at_the_open], [utc_date, wall_date], new_york_date)
