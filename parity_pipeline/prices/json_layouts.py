"""JSON prices as a sheet: a Yahoo chart reply, livefolio's bars, or a list of rows."""

from typing import Any

import msgspec
import pandas as pd
from msgspec import Struct, field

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
    zone: str = field(name="exchangeTimezoneName", default="America/New_York")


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
    symbol: str | None = None
    bars: list[dict[str, Any]] | None = None


_DECODER: msgspec.json.Decoder[_Document | list[dict[str, Any]]] = msgspec.json.Decoder(
    _Document | list[dict[str, Any]]
)


def json_sheet(file: File) -> tuple[Sheet, str | None]:
    """The table, and its symbol if the file names one."""
    document = decode_json(file, _DECODER, {})
    if isinstance(document, list):
        document = _Document(bars=document)
    if document.chart:
        return _chart_sheet(document.chart, file.path)
    if document.bars is None:
        raise InputError(f"{file.path}: holds no prices: expected `bars`, a Yahoo `chart` or a list of rows")
    if not document.bars:
        raise InputError(f"{file.path}: has no bars")
    return frame_sheet(pd.DataFrame(document.bars), file.path), document.symbol


def _chart_sheet(chart: _Chart, path: str) -> tuple[Sheet, str | None]:
    if chart.error:
        raise InputError(f"{path}: holds Yahoo's error, not prices: {chart.error.description}")
    if not chart.result or not chart.result[0].timestamp:
        raise InputError(f"{path}: the chart is empty")
    result = chart.result[0]
    raw, adjusted = (next(iter(part), _Closes()) for part in (result.indicators.quote, result.indicators.adjclose))
    columns = {name: closes for name, closes in (("close", raw.close), ("adjclose", adjusted.adjclose)) if closes}
    try:
        stamps = pd.to_datetime(result.timestamp, unit="s", utc=True).tz_convert(result.meta.zone)
        frame = pd.DataFrame(columns, index=stamps.tz_localize(None), dtype=float)
    except (ValueError, KeyError, OverflowError) as error:
        raise InputError(f"{path}: chart.result[0]: its timestamps, zone and closes do not fit: {error}") from None
    return frame_sheet(frame, path), result.meta.symbol
