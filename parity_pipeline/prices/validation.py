"""Pandera holds every symbol's closes to the XNYS sessions, and reports all faults at once."""

from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pandera
from msgspec.structs import replace
from pandera.errors import SchemaErrors

from parity_pipeline.calendars import XNYS, Calendar, Dates
from parity_pipeline.prices.model import Bars, Fault, Prices, RawPrices
from parity_pipeline.prices.symbols import may_jump
from parity_pipeline.settings import Accepted

MOVE_LIMIT = 0.45


@cache
def _schema() -> pandera.DataFrameSchema:
    return pandera.DataFrameSchema(
        {
            "close": pandera.Column(float, pandera.Check.in_range(0, np.inf, include_min=False, include_max=False)),
            "conflicts": pandera.Column(bool, pandera.Check.equal_to(False)),
            "sessions_skipped": pandera.Column(np.int32, pandera.Check.equal_to(0)),
            "move": pandera.Column(float, pandera.Check.in_range(-MOVE_LIMIT, MOVE_LIMIT)),
        },
        strict=True,
    )


def validate(raw: RawPrices, accept: Accepted, calendar: Calendar = XNYS) -> Prices:
    """Never raises on bad data: which faults matter depends on the pair."""
    origins = {origin.symbol: origin for origin in raw.manifest.origins}
    faults = list(raw.manifest.faults)
    every_date = [edge for bars in raw.series.values() for edge in (bars.dates.min(), bars.dates.max())]
    sessions = calendar.sessions(min(every_date).item(), max(every_date).item()) if every_date else np.empty(0, "M8[D]")
    tidy: dict[str, Bars] = {}
    for symbol, bars in sorted(raw.series.items()):
        origin = origins[symbol]
        kept, dropped = _tidy(bars, sessions)
        if len(kept.dates):
            tidy[symbol] = kept
            faults += [Fault("dropped", symbol, origin.path, day, why) for day, why in dropped]
        else:  # Pandera would pass it, as it does any empty table
            detail = f"{origin.path}: {symbol} has no close on any session in the column {origin.column!r}"
            faults.append(Fault("unreadable", symbol, origin.path, detail=detail))
    series = {symbol: _sound(bars) for symbol, bars in tidy.items()}
    for symbol, check, row in _failures(tidy, sessions):
        for fault in _faults(check, symbol, origins[symbol].path, tidy[symbol], row, sessions):
            if fault.kind not in ("gap", "move") or fault.day not in accept.dates.get(symbol, ()):
                faults.append(fault)
    faults.sort(key=lambda fault: (fault.symbol or "", fault.day or date.min, fault.kind))
    sound = {symbol: bars for symbol, bars in series.items() if len(bars.dates)}
    return Prices(sound, replace(raw.manifest, faults=tuple(faults)), calendar)


def _tidy(bars: Bars, sessions: Dates) -> tuple[Bars, list[tuple[date, str]]]:
    """In order, without closed days, blanks or exact repeats; and what the user should hear was dropped."""
    dates, closes = bars.dates, bars.closes
    if (dates[1:] <= dates[:-1]).any():
        order = np.lexsort((closes, dates))
        dates, closes = dates[order], closes[order]
    is_open = np.isin(dates.view(np.int64), sessions.view(np.int64), kind="table")
    keep = is_open & ~np.isnan(closes)
    dropped: list[tuple[date, str]] = []
    if not keep.all() and keep.any():
        listed = (dates > dates[keep][0]) | ~np.isnan(closes)
        dropped += [(day, "XNYS was closed") for day in np.unique(dates[~is_open & listed]).tolist()]
        dropped += [(day, "it has no close") for day in np.unique(dates[is_open & (dates > dates[keep][-1])]).tolist()]
    keep[1:] &= (dates[1:] != dates[:-1]) | (closes[1:] != closes[:-1])
    return Bars(dates[keep], closes[keep]), dropped


def _is_price(closes: Any) -> Any:
    return (closes > 0) & np.isfinite(closes)


def _sound(bars: Bars) -> Bars:
    keep = _is_price(bars.closes) & np.append(True, bars.dates[1:] != bars.dates[:-1])
    return bars if keep.all() else Bars(bars.dates[keep], bars.closes[keep])


def _measures(symbol: str, bars: Bars, sessions: Dates) -> dict[str, Any]:
    """What the schema checks, for each bar against the one before."""
    steps = np.diff(sessions.view(np.int64).searchsorted(bars.dates.view(np.int64)), prepend=-1).astype(np.int32)
    steps[0] = 1
    moves = np.zeros(len(steps))
    if not may_jump(symbol):
        usable = _is_price(bars.closes)
        with np.errstate(all="ignore"):
            moves[1:] = np.where(usable[1:] & usable[:-1], bars.closes[1:] / bars.closes[:-1] - 1, 0)
    return {"close": bars.closes, "conflicts": steps == 0, "sessions_skipped": np.maximum(steps - 1, 0), "move": moves}


def _failures(series: dict[str, Bars], sessions: Dates) -> Iterator[tuple[str, str, int]]:
    """The symbol, failed column and row of each failure."""
    if not series:
        return
    symbols = list(series)
    measures = [_measures(symbol, bars, sessions) for symbol, bars in series.items()]
    table = pd.DataFrame({name: np.concatenate([one[name] for one in measures]) for name in measures[0]}, copy=False)
    starts = np.cumsum([0, *(len(bars.dates) for bars in series.values())])
    try:
        _schema().validate(table, lazy=True, inplace=True)
    except SchemaErrors as errors:
        rows = errors.failure_cases["index"].to_numpy(np.int64)
        owners = starts.searchsorted(rows, "right") - 1
        for owner, column, row in zip(owners, errors.failure_cases["column"], rows, strict=True):
            yield symbols[owner], column, int(row - starts[owner])


def _faults(check: str, symbol: str, path: str, bars: Bars, row: int, sessions: Dates) -> list[Fault]:
    day, close, previous = bars.dates[row].item(), bars.closes[row], bars.closes[row - 1]
    if check == "close":
        return [Fault("close", symbol, path, day, f"{close:g}")]
    if check == "conflicts":
        return [Fault("conflict", symbol, path, day, f"{previous} and {close}")]
    if check == "move":
        return [Fault("move", symbol, path, day, f"{float(close) / float(previous) - 1:+.0%}")]
    missing = sessions[sessions.searchsorted(bars.dates[row - 1], "right") : sessions.searchsorted(bars.dates[row])]
    return [Fault("gap", symbol, path, day) for day in missing.tolist()]
