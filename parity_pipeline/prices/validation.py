"""Holding prices to the Pandera schema, and turning its failures into faults by symbol and date."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray
from pandera.config import ValidationDepth, config_context
from pandera.errors import SchemaErrorReason, SchemaErrors

from parity_pipeline.assets import is_interest_rate
from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.errors import InputError
from parity_pipeline.prices import hints
from parity_pipeline.prices.copies import same_closes_faults
from parity_pipeline.prices.model import Bars, Fault, Origin, Prices, RawPrices
from parity_pipeline.prices.schema import price_schema, required_sessions
from parity_pipeline.settings import Accepted

_NANOSECONDS_A_DAY = 86_400 * 10**9  # multiplying is several times quicker than NumPy's cast

FailedRows = dict[str, NDArray[np.intp]]  # of one symbol, by the name of the check


def validate(raw: RawPrices, accept: Accepted, calendar: Calendar = XNYS) -> Prices:
    """Never raises on bad data: which faults matter depends on the pair."""
    origins = {origin.symbol: origin for origin in raw.manifest.origins}
    faults = list(raw.manifest.faults)
    series: dict[str, Bars] = {}
    for symbol, bars in sorted(raw.series.items()):
        tidy = _tidy(bars)
        if problem := _why_unusable(origins[symbol], tidy, calendar):
            faults.append(Fault("unreadable", symbol, origins[symbol].path, detail=problem))
        else:
            series[symbol] = tidy
            faults += _blank_rows(origins[symbol], bars, tidy, calendar)

    failures = _failures(series, calendar)
    closed = {symbol: failed["sessions"] for symbol, failed in failures.items() if "sessions" in failed}
    for symbol, rows in closed.items():
        faults += _closed_days(origins[symbol], series[symbol], rows, calendar)
        series[symbol] = _without(series[symbol], rows)
        del failures[symbol]
    # The rows on either side of a dropped one are now neighbours.
    failures |= _failures({symbol: series[symbol] for symbol in closed}, calendar)

    for symbol, failed in failures.items():
        bars = series[symbol]
        faults += _gaps(origins[symbol], bars, failed, calendar, len(closed.get(symbol, ())))
        faults += _bad_closes(origins[symbol], bars, failed)
        series[symbol] = _without(bars, [*failed.get("closes", ()), *failed.get("repeats", ())])
    series = {symbol: bars for symbol, bars in series.items() if len(bars.dates)}
    faults += same_closes_faults(series, origins, accept)
    faults = [fault for fault in faults if not _is_accepted(fault, accept)]
    faults.sort(key=lambda fault: (fault.symbol or "", fault.day or date.min, fault.kind))
    return Prices(series, replace(raw.manifest, faults=tuple(faults)), calendar)


def _is_accepted(fault: Fault, accept: Accepted) -> bool:
    symbol = fault.symbol or ""
    can_be_real = fault.kind in ("gap", "move") or (fault.kind == "dropped" and is_interest_rate(symbol))
    return can_be_real and fault.day in accept.dates.get(symbol, ())


def _tidy(bars: Bars) -> Bars:
    """In order, without blanks or exact repeats."""
    dates, closes = bars.dates, bars.closes
    keep = np.ones(len(dates), np.bool_)
    if (np.diff(dates.view(np.int64)) <= 0).any():
        order = np.lexsort((closes, dates))
        dates, closes = dates[order], closes[order]
        keep[1:] = (dates[1:] != dates[:-1]) | (closes[1:] != closes[:-1])
    keep &= ~np.isnan(closes)
    return Bars(dates, closes) if keep.all() else Bars(dates[keep], closes[keep])


def _without(bars: Bars, rows: NDArray[np.intp] | list[int]) -> Bars:
    return Bars(np.delete(bars.dates, rows), np.delete(bars.closes, rows)) if len(rows) else bars


def _why_unusable(origin: Origin, bars: Bars, calendar: Calendar) -> str | None:
    """What is wrong with a series as a whole, and would otherwise show as a fault on every row, or on none."""
    place = f"{origin.path}: {origin.symbol}"
    if not len(bars.dates):
        return f"{place} has no close on any session in the column {origin.column!r}"
    try:
        calendar.require_known(bars.dates[0].item(), bars.dates[-1].item())
    except InputError as error:
        return f"{place}: {error}; remove the rows outside it"
    if not is_interest_rate(origin.symbol) and hints.look_like_returns(bars.closes):
        return f"{place} has small values on both sides of 0: these are returns, spreads or yields, not prices"
    return None


def _failures(series: dict[str, Bars], calendar: Calendar) -> dict[str, FailedRows]:
    """By symbol, the rows that fail each of the schema's checks."""
    if not series:
        return {}
    symbols, lengths = list(series), [len(bars.dates) for bars in series.values()]
    days = np.concatenate([bars.dates.view(np.int64) for bars in series.values()])
    columns = {
        "date": (days * _NANOSECONDS_A_DAY).view("datetime64[ns]"),
        "symbol": pd.Categorical.from_codes(np.repeat(np.arange(len(symbols)), lengths), pd.Index(symbols)),
        "close": np.concatenate([bars.closes for bars in series.values()]),
    }
    starts = np.cumsum([0, *lengths])
    failures: dict[str, FailedRows] = {}
    for check, rows in _failed_checks(pd.DataFrame(columns, copy=False), calendar):
        for symbol, start, own in zip(symbols, starts, np.split(rows, rows.searchsorted(starts[1:])), strict=False):
            if len(own):
                failures.setdefault(symbol, {})[check] = own - start
    return failures


def _failed_checks(table: pd.DataFrame, calendar: Calendar) -> Iterator[tuple[str, NDArray[np.intp]]]:
    try:
        # Pandera's environment variables would otherwise switch the checks off.
        with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
            price_schema(calendar).validate(table, lazy=True, inplace=True)
    except SchemaErrors as errors:
        for error in errors.schema_errors:
            if error.reason_code != SchemaErrorReason.DATAFRAME_CHECK:  # a check that could not run has not passed
                raise
            yield error.check.name, np.flatnonzero(~error.check_output.to_numpy())


def _blank_rows(origin: Origin, bars: Bars, tidy: Bars, calendar: Calendar) -> list[Fault]:
    """Those before the first close are a late listing, and those on sessions between two closes are gaps."""
    if len(bars.dates) == len(tidy.dates) or is_interest_rate(origin.symbol):  # FRED leaves each holiday blank
        return []
    blank = np.unique(bars.dates[np.isnan(bars.closes) & (bars.dates > tidy.dates[0])])
    is_open = calendar.is_session(blank)
    reasons = {
        f"{calendar.name} was closed": blank[~is_open],
        "it has no close": blank[is_open & (blank > tidy.dates[-1])],
    }
    return [
        Fault("dropped", origin.symbol, origin.path, day, why) for why, days in reasons.items() for day in days.tolist()
    ]


def _closed_days(origin: Origin, bars: Bars, rows: NDArray[np.intp], calendar: Calendar) -> list[Fault]:
    symbol, path = origin.symbol, origin.path
    if len(rows) == len(bars.dates):
        detail = f"{path}: {symbol} has no close on any session of {calendar.name}; {hints.OTHER_CALENDAR}"
        return [Fault("unreadable", symbol, path, detail=detail)]
    hint = hints.for_closed_days(symbol, closed=len(rows), bars=len(bars.dates))
    days = np.unique(bars.dates[rows]).tolist()
    return [Fault("dropped", symbol, path, day, f"{calendar.name} was closed", hint) for day in days]


def _gaps(origin: Origin, bars: Bars, failed: FailedRows, calendar: Calendar, closed_rows: int) -> list[Fault]:
    if "gaps" not in failed:
        return []
    first, last = bars.dates[0].item(), bars.dates[-1].item()
    required = required_sessions(calendar, first, last, is_rate=is_interest_rate(origin.symbol))
    missing = np.setdiff1d(required, bars.dates).tolist()
    hint = hints.for_gaps(calendar, gaps=len(failed["gaps"]), bars=len(bars.dates), closed=closed_rows)
    return [Fault("gap", origin.symbol, origin.path, day, hint=hint) for day in missing]


def _bad_closes(origin: Origin, bars: Bars, failed: FailedRows) -> Iterator[Fault]:
    symbol, path, dates, closes = origin.symbol, origin.path, bars.dates, bars.closes
    hint = hints.for_closes(closes[failed.get("closes", [])], closes)
    for row in failed.get("closes", ()):
        yield Fault("close", symbol, path, dates[row].item(), f"{closes[row]:g}", hint)
    hint = hints.for_conflicts(conflicts=len(failed.get("repeats", ())), bars=len(dates))
    for row in failed.get("repeats", ()):
        yield Fault("conflict", symbol, path, dates[row].item(), f"{closes[row - 1]} and {closes[row]}", hint)
    # A move to or from a date with two closes is that conflict again.
    in_conflict = np.isin(dates, dates[failed.get("repeats", [])])
    moved = [row for row in failed.get("moves", ()) if not in_conflict[row - 1 : row + 1].any()]
    hint = hints.for_moves(moved, closes)
    for row in moved:
        move = float(closes[row]) / float(closes[row - 1]) - 1
        yield Fault("move", symbol, path, dates[row].item(), f"{move:+.0%}", hint)
