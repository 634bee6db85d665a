"""A column of dates or timestamps, however it is spelt."""

import re
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline.calendars import Calendar, Dates
from parity_pipeline.io import limits

Durations: TypeAlias = NDArray[np.timedelta64]

_CLOCK = r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>\d\d(?:\.\d+)?))?(?: ?(?P<half>[AaPp])[Mm])?"
_ZONE = r"(?P<zone>Z|UTC|GMT|(?:UTC|GMT)?(?P<sign>[+-])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)"
_TIME = rf"(?:[T ,]+{_CLOCK}(?: ?{_ZONE})?)?"
_YEAR_FIRST = r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
_COMPACT = r"(?P<year>19\d\d|2[01]\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:\.0)?"
_YEAR_LAST = r"(?P<one>\d\d?)[-/.](?P<two>\d\d?)[-/.](?P<year>\d{4}|\d\d)"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
_WORDS = rf"(?P<words>(?:[A-Za-z]+,? )?(?:\d\d?[ -]{_MONTH},?[ -]|{_MONTH} \d\d?,? )(?:\d{{4}}|\d\d))"
_SERIAL = r"\d{5}(?:\.\d+)?"  # days, as a spreadsheet counts them
_UNIX_TIME = r"\d{9,19}(?:\.\d+)?"
_DAYS = (_YEAR_FIRST, _COMPACT, _YEAR_LAST, _WORDS)
_SPELLINGS = [re.compile(pattern) for pattern in (*(day + _TIME for day in _DAYS), _SERIAL, _UNIX_TIME)]
_NO_DATE = np.datetime64("NaT", "D")
_NO_ZONE = np.timedelta64("NaT", "us")
_FIRST, _LAST = np.datetime64(limits.FIRST_DATE), np.datetime64(limits.LAST_DATE)


class AmbiguousDatesError(ValueError):
    pass


class Stamps(Struct, frozen=True):
    """What the writer's own clock showed."""

    dates: Dates  # NaT where a cell is no date, or one outside the limits
    times: Durations | None = None  # of day; None where only dates are given
    offsets: Durations | None = None  # from UTC; NaT where a cell names no zone, and None where none does

    def take(self, rows: NDArray[Any]) -> "Stamps":
        times, offsets = (None if part is None else part[rows] for part in (self.times, self.offsets))
        return Stamps(self.dates[rows], times, offsets)


def looks_like_date(text: str) -> bool:
    return any(spelling.fullmatch(text) for spelling in _SPELLINGS)


def parse_stamps(cells: pa.Array, calendar: Calendar) -> Stamps:
    """The calendar's sessions settle whether 03/04/2024 is in March or in April."""
    if pa.types.is_timestamp(cells.type):
        instants = cells.to_numpy(zero_copy_only=False)
        if not cells.type.tz:
            return _from_clock(instants)
        clock = pd.DatetimeIndex(cells.to_pandas()).tz_localize(None).to_numpy()
        return _from_clock(clock, (clock - instants).astype("timedelta64[us]"))
    if pa.types.is_date(cells.type):
        return Stamps(_within_limits(cells.to_numpy(zero_copy_only=False).astype("datetime64[D]")))
    with suppress(pa.ArrowException):  # the library reads YYYY-MM-DD by itself
        return parse_stamps(cells.cast(pa.string()).cast(pa.date32()), calendar)
    # A long table repeats each date for every asset.
    encoded = cells.cast(pa.string()).fill_null("").dictionary_encode()
    return _from_text(encoded.dictionary, calendar).take(encoded.indices.to_numpy())


def _within_limits(dates: Dates) -> Dates:
    return np.where((dates >= _FIRST) & (dates <= _LAST), dates, _NO_DATE)


def _from_clock(clock: NDArray[np.datetime64], offsets: Durations | None = None) -> Stamps:
    dates = clock.astype("datetime64[D]")
    times = (clock - dates).astype("timedelta64[us]", copy=False)
    return Stamps(_within_limits(dates), times if offsets is not None or times.any() else None, offsets)


def _from_text(cells: pa.Array, calendar: Calendar) -> Stamps:
    cells = pc.utf8_trim_whitespace(cells)
    dates, offsets = np.full(len(cells), _NO_DATE), np.full(len(cells), _NO_ZONE)
    times = np.zeros(len(cells), "timedelta64[us]")
    # A file that two tools have written to may spell dates in two ways.
    for day in _DAYS:
        parts = pc.extract_regex(cells, f"^{day}{_TIME}$")
        if (fits := parts.is_valid().to_numpy(zero_copy_only=False)).any():
            parts = parts.filter(fits)
            dates[fits] = _dates(day, parts, cells.filter(fits), calendar)
            times[fits], offsets[fits] = _times(parts), _offsets(parts)
    for count, read in ((_SERIAL, _from_serials), (_UNIX_TIME, _from_unix_times)):
        if (fits := pc.match_substring_regex(cells, f"^{count}$").to_numpy(zero_copy_only=False)).any():
            stamps = _from_clock(read(cells.filter(fits).cast(pa.float64()).to_numpy()))
            dates[fits], times[fits] = stamps.dates, 0 if stamps.times is None else stamps.times
            offsets[fits] = np.timedelta64(0, "us") if count == _UNIX_TIME else _NO_ZONE
    return Stamps(_within_limits(dates), times, None if np.isnat(offsets).all() else offsets)


def _dates(spelling: str, parts: pa.StructArray, cells: pa.Array, calendar: Calendar) -> Dates:
    if spelling == _WORDS:
        parsed = pd.to_datetime(parts.field("words").to_pandas(), format="mixed", errors="coerce")
        return np.asarray(parsed.to_numpy().astype("datetime64[D]"))
    if spelling != _YEAR_LAST:
        return _assemble(_field(parts, "year"), _field(parts, "month"), _field(parts, "day"))
    one, two, year = _field(parts, "one"), _field(parts, "two"), _field(parts, "year")
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    readings = [_within_limits(_assemble(year, one, two)), _within_limits(_assemble(year, two, one))]
    unread = [np.isnat(dates).sum() for dates in readings]
    if any(unread) or np.array_equal(readings[0], readings[1]):
        return readings[int(np.argmin(unread))]
    on_sessions = [dates for dates in readings if calendar.is_session(dates).all()]
    if len(on_sessions) != 1:
        example = cells[int(np.argmax(readings[0] != readings[1]))].as_py()
        raise AmbiguousDatesError(
            f"dates such as {example} are ambiguous: they could be day-first or month-first; write them as YYYY-MM-DD"
        )
    return on_sessions[0]


def _times(parts: pa.StructArray) -> Durations:
    hour = _field(parts, "hour")
    half = pc.utf8_lower(parts.field("half")).to_numpy(zero_copy_only=False)
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "p"))
    return _duration(hour * 3600 + _field(parts, "minute") * 60 + _field(parts, "second", "float64"))


def _offsets(parts: pa.StructArray) -> Durations:
    seconds = _field(parts, "zone_hour") * 3600 + _field(parts, "zone_minute") * 60
    is_west = pc.equal(parts.field("sign"), "-").to_numpy(zero_copy_only=False)
    is_zoned = pc.not_equal(parts.field("zone"), "").to_numpy(zero_copy_only=False)
    return np.where(is_zoned, _duration(np.where(is_west, -seconds, seconds)), _NO_ZONE)


def _from_serials(days: NDArray[np.float64]) -> NDArray[np.datetime64]:
    return np.datetime64("1899-12-30") + _duration(np.round(days * 86_400))


def _from_unix_times(counts: NDArray[np.float64]) -> NDArray[np.datetime64]:
    while counts.max() > 5e9:  # milliseconds or finer
        counts = counts / 1000
    return np.datetime64("1970-01-01") + _duration(np.round(counts, 3))


def _field(parts: pa.StructArray, name: str, kind: str = "int64") -> NDArray[Any]:
    """Zero where the part is not written."""
    return np.asarray(pc.utf8_lpad(parts.field(name), 1, "0").cast(kind).to_numpy())


def _duration(seconds: NDArray[Any]) -> Durations:
    return np.asarray(np.round(seconds * 1e6).astype("timedelta64[us]"))


def _assemble(year: NDArray[Any], month: NDArray[Any], day: NDArray[Any]) -> Dates:
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    return np.where((month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months), dates, _NO_DATE)
