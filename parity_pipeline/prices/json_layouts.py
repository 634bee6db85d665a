"""JSON prices as a sheet: a Yahoo chart reply, or a list of rows, alone or inside an object."""

from typing import Any, TypeGuard

import msgspec
import pandas as pd
from msgspec import Struct, field

from parity_pipeline.calendars import Calendar
from parity_pipeline.errors import InputError
from parity_pipeline.io.documents import decode_json
from parity_pipeline.io.files import File
from parity_pipeline.io.tables.sheet import Sheet, frame_sheet


class _Closes(Struct):
    close: list[float | None] = []
    adjclose: list[float | None] = []


class _Indicators(Struct):
    quote: list[_Closes] = []
    adjclose: list[_Closes] = []


class _Meta(Struct):
    symbol: str | None = None
    zone: str | None = field(name="exchangeTimezoneName", default=None)
    interval: str = field(name="dataGranularity", default="1d")


class _Result(Struct):
    meta: _Meta
    timestamp: list[int] = []
    indicators: _Indicators = field(default_factory=_Indicators)


class _ChartError(Struct):
    description: str | None = None


class _Chart(Struct):
    result: list[_Result] | None = None
    error: _ChartError | None = None


class _Document(Struct):
    chart: _Chart | None = None
    finance: _Chart | None = None  # where Yahoo puts some errors
    symbol: str | None = None
    ticker: str | None = None
    bars: list[dict[str, Any]] | dict[str, list[dict[str, Any]]] | None = None


_DECODER: msgspec.json.Decoder[_Document | list[dict[str, Any]]] = msgspec.json.Decoder(
    _Document | list[dict[str, Any]]
)
_ANY_OBJECT = msgspec.json.Decoder(dict[str, Any])


def json_sheet(file: File, calendar: Calendar) -> tuple[Sheet, str | None]:
    """The table, and its symbol if the file names one."""
    document = decode_json(file, _DECODER, {})
    if isinstance(document, list):
        document = _Document(bars=document)
    if reason := _reason(document):
        raise InputError(f"{file.path}: holds Yahoo's error, not prices: {reason}")
    if document.chart:
        return _chart_sheet(document.chart, file.path, calendar)
    rows = _only_table(file) if document.bars is None else document.bars
    if isinstance(rows, dict):
        rows = [row | {"symbol": symbol} for symbol, own in rows.items() for row in own]
    if not rows:
        raise InputError(f"{file.path}: has no bars")
    return frame_sheet(pd.DataFrame(rows), file.path), document.symbol or document.ticker


def yahoo_reason(reply: File) -> str | None:
    """What an error reply gives as its cause."""
    try:
        return _reason(msgspec.json.decode(reply.data, type=_Document))
    except msgspec.DecodeError:
        return None


def _reason(document: _Document) -> str | None:
    errors = (part.error for part in (document.chart, document.finance) if part and part.error)
    return next((error.description or "it gives no reason" for error in errors), None)


def _only_table(file: File) -> list[dict[str, Any]]:
    """The one list of rows, or object of rows by date, whatever its key."""
    tables = []
    for value in decode_json(file, _ANY_OBJECT, {}).values():
        if isinstance(value, dict) and _are_rows(list(value.values())):
            tables.append([row | {"date": day} for day, row in value.items()])
        elif _are_rows(value):
            tables.append(value)
    if len(tables) != 1:
        raise InputError(f"{file.path}: holds no prices that can be read: expected a Yahoo `chart` or one list of rows")
    return tables[0]


def _are_rows(value: object) -> TypeGuard[list[dict[str, Any]]]:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _chart_sheet(chart: _Chart, path: str, calendar: Calendar) -> tuple[Sheet, str | None]:
    if not chart.result or not chart.result[0].timestamp:
        raise InputError(f"{path}: the chart is empty")
    result = chart.result[0]
    if (interval := result.meta.interval) != "1d":
        kind = "intraday bars" if interval.endswith(("m", "h")) else "bars"
        raise InputError(f"{path}: holds {kind} of {interval}, not daily bars")
    raw, adjusted = (next(iter(part), _Closes()) for part in (result.indicators.quote, result.indicators.adjclose))
    columns = {name: closes for name, closes in (("close", raw.close), ("adjclose", adjusted.adjclose)) if closes}
    try:
        stamps = pd.to_datetime(result.timestamp, unit="s", utc=True).tz_convert(result.meta.zone or calendar.zone)
        frame = pd.DataFrame(columns, index=stamps.tz_localize(None), dtype=float)
    except (ValueError, KeyError, OverflowError) as error:
        raise InputError(f"{path}: chart.result[0]: its timestamps, zone and closes do not fit: {error}") from None
    if len(frame) > 1 and stamps[-1].date() == stamps[-2].date():
        # Yahoo can repeat the live last row with a newer close, or with none.
        stale = len(frame) - (1 if frame.iloc[-1].isna().any() else 2)
        frame = frame[[row != stale for row in range(len(frame))]]
    return frame_sheet(frame, path), result.meta.symbol
