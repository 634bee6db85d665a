"""One reader for every vendor's layout. Each column gives a series, a fault, or a note that it was passed over."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from parity_pipeline.assets import is_symbol
from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File
from parity_pipeline.io.tables.header import SYMBOL_NAMES, Column
from parity_pipeline.io.tables.sheet import Rows, Sheet, inner_name, is_json, read_sheet, unpack
from parity_pipeline.prices import fields
from parity_pipeline.prices.fields import Close, choose_close
from parity_pipeline.prices.json_layouts import json_sheet
from parity_pipeline.prices.layouts import SEVERAL, Wide, form_a_bar, rows_per_day, symbol_column, wide_layout
from parity_pipeline.prices.model import Bars, Fault, Origin, passed_over, split_by_symbol
from parity_pipeline.prices.symbols import may_jump, symbol_in_name
from parity_pipeline.settings import CloseKind

_NO_SYMBOL = "not a symbol such as SPY, BRK-B or ^VIX"
_CLOCKS = ("time", "minute", "hour")


class Series(Struct, frozen=True):
    origin: Origin
    bars: Bars
    has_other_closes: bool = False


def read_prices(
    file: File, symbol: str | None = None, calendar: Calendar = XNYS, closes: CloseKind = "adjusted"
) -> list[Series | Fault]:
    """Each series of a file, or why it cannot be read. `symbol` is the user's name for it."""
    by_name = symbol or symbol_in_name(file.path)
    try:
        file = unpack(file)
        by_name = by_name or symbol_in_name(inner_name(file))
        sheet, own_symbol = json_sheet(file, calendar) if is_json(file) else (read_sheet(file), None)
        found = read_series(sheet, own_symbol or by_name, calendar, closes)
        return _select(found, symbol, file.path) if symbol else found
    except InputError as error:
        return [Fault("unreadable", by_name, file.path, detail=str(error))]


def read_series(
    sheet: Sheet, default_symbol: str | None, calendar: Calendar, closes: CloseKind
) -> list[Series | Fault]:
    if not sheet.columns:
        raise InputError(f"{sheet.path}: has dates and no other column")
    if wide := wide_layout(sheet, default_symbol):
        return list(_by_column(sheet, wide, default_symbol, calendar, closes))
    is_unnamed = [column.name for column in sheet.columns] == ["0"]
    close = Close(sheet.columns[0]) if is_unnamed else choose_close(sheet.columns, closes, sheet.path)
    if symbols := sheet.find(SYMBOL_NAMES):
        return list(_by_row(sheet, symbols, close, calendar))
    rows = Rows(sheet, [close.column], calendar)
    if symbols := symbol_column(sheet, rows, calendar, default_symbol):
        return list(_by_row(sheet, symbols, close, calendar))
    _require_daily(sheet, rows)
    if default_symbol is None:
        raise InputError(f"{sheet.path}: neither its content nor its name gives a symbol; pass it as SYMBOL=path")
    if not is_symbol(default_symbol):
        raise InputError(f"{sheet.path}: {default_symbol!r} is {_NO_SYMBOL}")
    others = [column.name for column in sheet.columns if _could_be_a_symbol(column.name)]
    notes = [passed_over(sheet.path, f"the table has the bars of {default_symbol.upper()}", others)] if others else []
    return [_series(default_symbol, sheet, close, Bars(rows.dates, rows.numbers(close.column))), *notes]


def _could_be_a_symbol(name: str) -> bool:
    return fields.looks_like_ticker(name) and len(name) <= 5 and name != "0" and not fields.is_field(name)


def _by_column(
    sheet: Sheet, wide: Wide, default_symbol: str | None, calendar: Calendar, kind: CloseKind
) -> Iterator[Series | Fault]:
    closes = [(column.name, Close(column)) for column in wide.closes]
    refused = []
    for symbol, own in wide.bars.items():
        try:
            closes.append((symbol, choose_close(own, kind, f"{sheet.path}: {symbol}")))
        except InputError as error:
            refused.append(Fault("unreadable", symbol.upper(), sheet.path, detail=str(error)))
    yield from refused
    if not closes:
        if refused:
            return
        raise fields.no_close(sheet.columns, sheet.path)

    rows = Rows(sheet, [close.column for _, close in closes], calendar)
    prose = {symbol for symbol, close in closes if rows.is_prose(close.column)}
    numeric = [(symbol, close) for symbol, close in closes if symbol not in prose]
    has_symbol_column = prose and symbol_column(sheet, rows, calendar, default_symbol)
    if not numeric or has_symbol_column or (wide.closes and form_a_bar(rows, [one.column for _, one in numeric])):
        raise fields.no_close(sheet.columns, sheet.path)
    _require_daily(sheet, rows)
    odd = [symbol for symbol, _ in numeric if not is_symbol(symbol)]
    if len(odd) == len(numeric):
        raise InputError(f"{sheet.path}: {odd[0]!r} is {_NO_SYMBOL}; call its column Close, or by such a symbol")
    unread = [column.name for column in wide.passed_over] + sorted(prose)
    for why, names in (("not a symbol's closes", unread), (_NO_SYMBOL, odd)):
        if names:
            yield passed_over(sheet.path, why, names)
    for name, close in numeric:
        symbol = default_symbol if default_symbol == f"^{name.upper()}" else name  # CBOE's files
        try:
            if is_symbol(symbol):
                yield _series(symbol, sheet, close, Bars(rows.dates, rows.numbers(close.column)))
        except InputError as error:
            yield Fault("unreadable", symbol.upper(), sheet.path, detail=str(error))


def _by_row(sheet: Sheet, symbols: Column, close: Close, calendar: Calendar) -> Iterator[Series | Fault]:
    rows = Rows(sheet, [symbols, close.column], calendar)
    labels, codes = rows.labels(symbols)
    _require_daily(sheet, rows, codes)
    # Stooq's bulk files write SPY.US.
    names, merged = np.unique([label.upper().removesuffix(".US") for label in labels], return_inverse=True)
    series = split_by_symbol(names.tolist(), merged[codes], rows.dates, rows.numbers(close.column))
    if "" in series:
        raise InputError(f"{sheet.path}: the row for {series[''].dates[0]} has no {symbols.name}")
    odd = [symbol for symbol in series if not is_symbol(symbol)]
    if len(odd) == len(series):
        raise InputError(f"{sheet.path}: {odd[0]!r} is {_NO_SYMBOL}")
    if odd:
        yield passed_over(sheet.path, _NO_SYMBOL, odd)
    yield from (_series(symbol, sheet, close, bars) for symbol, bars in series.items() if is_symbol(symbol))


def _require_daily(sheet: Sheet, rows: Rows, symbols: NDArray[np.intp] | None = None) -> None:
    if (per_day := rows_per_day(rows.dates, symbols)) < SEVERAL:
        return
    clock = sheet.find(_CLOCKS)
    if (clock and len(sheet.cells([clock.index])[0].unique()) > 1) or rows.first_intraday_date(symbols) is not None:
        raise InputError(f"{sheet.path}: holds intraday bars, about {per_day:,.0f} a day; save one close for each day")


def _series(symbol: str, sheet: Sheet, close: Close, bars: Bars) -> Series | Fault:
    symbol, name = symbol.upper(), close.column.name
    if fields.field_key(name) == "yield" and not may_jump(symbol):
        detail = f"{sheet.path}: {name!r} holds yields, not prices; a rate needs its FRED name, as in DGS10=path"
        return Fault("unreadable", symbol, sheet.path, detail=detail)
    return Series(Origin(symbol, sheet.path, name), bars, close.has_other_kind)


def _select(found: list[Series | Fault], symbol: str, path: str) -> list[Series | Fault]:
    held = [one for one in found if isinstance(one, Series) or one.kind != "dropped"]
    named = [one for one in held if (one.origin.symbol if isinstance(one, Series) else one.symbol) == symbol]
    if named:
        return named
    if len(held) > 1:
        raise InputError(f"{path}: holds {len(held)} symbols, and {symbol} is not among them")
    if isinstance(only := held[0], Fault):
        raise InputError(only.detail)
    return [replace(only, origin=replace(only.origin, symbol=symbol))]
