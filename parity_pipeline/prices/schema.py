"""The Pandera schema of a price table. Every run's prices pass through it."""

from collections.abc import Callable
from datetime import date
from functools import cache, partial
from typing import cast

import numpy as np
import pandas as pd
import pandera.pandas as pandera
from numpy.typing import NDArray

from parity_pipeline.assets import is_interest_rate
from parity_pipeline.calendars import XNYS, Calendar, Dates
from parity_pipeline.prices.symbols import may_jump

MOVE_LIMIT = 0.45

DayNumbers = NDArray[np.int64]  # since 1970


# Not a `DataFrameModel`: building one imports dask.dataframe where Dask is installed, which takes 0.6 s.
@cache
def price_schema(calendar: Calendar = XNYS) -> pandera.DataFrameSchema:
    """A row for each symbol and session, in any order. Each check gives True for the rows that are sound."""
    checks: dict[str, Callable[[pd.DataFrame], pd.Series[bool]]] = {
        "sessions": partial(sessions, calendar=calendar),
        "closes": closes,
        "repeats": repeats,
        "gaps": partial(gaps, calendar=calendar),
        "moves": moves,
    }
    return pandera.DataFrameSchema(
        name="prices",
        columns={
            "date": pandera.Column(pd.Timestamp),
            "symbol": pandera.Column("category", coerce=True),
            "close": pandera.Column(float),
        },
        parsers=pandera.Parser(by_symbol_and_date),
        # Pandera formats each failure case that it lists. An error's `check_output` marks them all.
        checks=[
            pandera.Check(check, name=name, ignore_na=False, n_failure_cases=100) for name, check in checks.items()
        ],
    )


def by_symbol_and_date(table: pd.DataFrame) -> pd.DataFrame:
    """The checks compare each row with the one before."""
    if not {"date", "symbol"} <= set(table.columns):
        return table
    codes, dates = pd.Categorical(table["symbol"]).codes, table["date"].to_numpy()
    in_order = (codes[1:] > codes[:-1]) | ((codes[1:] == codes[:-1]) & (dates[1:] >= dates[:-1]))
    return table if in_order.all() else table.sort_values(["symbol", "date"])


def sessions(table: pd.DataFrame, calendar: Calendar) -> "pd.Series[bool]":
    """The exchange was open on the row's date."""
    days = _days(table)
    return pd.Series(_next_session(days, calendar) == days, table.index)


def closes(table: pd.DataFrame) -> "pd.Series[bool]":
    """The close is a finite number above 0. An interest rate may be 0 or below."""
    close = table["close"].to_numpy()
    return pd.Series(np.isfinite(close) & ((close > 0) | _of_symbols(table, is_interest_rate)), table.index)


def repeats(table: pd.DataFrame) -> "pd.Series[bool]":
    """The symbol has no earlier row for this date."""
    days = _days(table)
    return _unless(days[1:] == days[:-1], table)


def gaps(table: pd.DataFrame, calendar: Calendar) -> "pd.Series[bool]":
    """No session lies between this row and the symbol's last. An interest rate may lack bond holidays."""
    days, is_rate = _days(table), _of_symbols(table, is_interest_rate)
    due = _next_session(days + 1, calendar)
    if is_rate.any():
        due = np.where(is_rate, _next_session(days + 1, calendar, is_rate=True), due)
    return _unless(due[:-1] < days[1:], table)


def moves(table: pd.DataFrame) -> "pd.Series[bool]":
    """The close is within 45% of the symbol's last. Indices and rates may move further."""
    close = table["close"].to_numpy()
    is_price = np.isfinite(close) & (close > 0) & ~_of_symbols(table, may_jump)
    with np.errstate(all="ignore"):
        is_far = abs(close[1:] / close[:-1] - 1) > MOVE_LIMIT
    return _unless(is_far & is_price[1:] & is_price[:-1], table)


def required_sessions(calendar: Calendar, start: date, end: date, *, is_rate: bool) -> Dates:
    """The sessions on which a series must have a bar."""
    every = calendar.sessions(start, end)
    return np.setdiff1d(every, _bond_holidays(start.year, end.year), assume_unique=True) if is_rate else every


def _bond_holidays(first_year: int, last_year: int) -> Dates:
    """October's second Monday, and 11 November or the weekday next to it."""
    years = range(first_year, last_year + 1)
    octobers, elevenths = (np.array([date(year, *day) for year in years], "M8[D]") for day in ((10, 1), (11, 11)))
    second_mondays = np.busday_offset(octobers, 1, roll="forward", weekmask="Mon")
    is_saturday, is_sunday = (np.is_busday(elevenths, weekmask=day) for day in ("Sat", "Sun"))
    return np.concatenate([second_mondays, elevenths - is_saturday.astype(int) + is_sunday.astype(int)])


def _next_session(days: DayNumbers, calendar: Calendar, *, is_rate: bool = False) -> DayNumbers:
    """For each day, the first required session on or after it. Where none follows, a day later than all of `days`."""
    if not len(days):
        return days
    first, last = days.min(), days.max()
    start, end = np.array([first, last], "M8[D]").tolist()
    required = np.append(required_sessions(calendar, start, end, is_rate=is_rate).view(np.int64), last + 1)
    by_day = required[required.searchsorted(np.arange(first, last + 1))]
    return np.asarray(by_day[days - first])


def _days(table: pd.DataFrame) -> DayNumbers:
    """By integer division, which takes a fraction of the time of NumPy's cast."""
    stamps = table["date"].to_numpy()
    per_day = np.datetime64("1970-01-02").astype(stamps.dtype).astype(np.int64)
    return np.asarray(stamps.view(np.int64) // per_day)


def _symbols(table: pd.DataFrame) -> pd.Categorical:
    return cast(pd.Categorical, table["symbol"].array)


def _of_symbols(table: pd.DataFrame, holds: Callable[[str], bool]) -> NDArray[np.bool_]:
    """For each row, whether `holds` is true of its symbol."""
    symbols = _symbols(table)
    return np.array([holds(symbol) for symbol in symbols.categories.tolist()], np.bool_).take(symbols.codes)


def _unless(faulty_step: NDArray[np.bool_], table: pd.DataFrame) -> "pd.Series[bool]":
    """True for each row but those reached by a faulty step from a row of the same symbol."""
    codes = _symbols(table).codes
    sound = np.ones(len(table), np.bool_)
    sound[1:] = ~faulty_step | (codes[1:] != codes[:-1])
    return pd.Series(sound, table.index)
