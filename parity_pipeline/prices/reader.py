"""One reader for every vendor's layout, driven by column names."""

import re
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from parity_pipeline.assets import is_symbol
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File
from parity_pipeline.io.tables.header import SYMBOL_NAMES, Column, key_of
from parity_pipeline.io.tables.sheet import Rows, Sheet, find_column, is_json, read_sheet
from parity_pipeline.prices.json_layouts import json_sheet
from parity_pipeline.prices.model import Bars, Fault, Origin, split_by_symbol
from parity_pipeline.prices.symbols import symbol_in_name

# Best first: the adjusted close wins.
ADJUSTED_NAMES = ("adjclose", "adjustedclose", "closeadj", "closeadjusted", "adjcloseprice", "adjusted")
_CLOSE_NAMES = (
    *ADJUSTED_NAMES,
    *("close", "closelast", "closeprice", "closingprice", "pxlast", "last", "lastprice", "price", "value"),
    *("schlusskurs", "schluss", "zuletzt", "kurs", "clôture", "dernier", "cierre", "último", "zamkniecie"),
)
_OTHER_FIELDS = frozenset({"open", "high", "low", "volume", "vol", "dividends", "stocksplits", "capitalgains"})
_FIELD = r"(?P<field>(?:adj(?:usted)?[ ._]?)?close|adjusted)"
_JOINED_NAMES = [re.compile(rf"(?i){form}") for form in (rf"{_FIELD}[ ._](?P<of>\S+)", rf"(?P<of>\S+?)[ ._]{_FIELD}")]


class Series(Struct, frozen=True):
    origin: Origin
    bars: Bars


def read_prices(file: File, symbol: str | None = None) -> list[Series | Fault]:
    """Each series of a file, or why it cannot be read. `symbol` is the user's name for it."""
    try:
        sheet, own_symbol = json_sheet(file) if is_json(file) else (read_sheet(file), None)
        found = read_series(sheet, own_symbol or symbol or symbol_in_name(file.path))
        return _select(found, symbol, file.path) if symbol else found
    except InputError as error:
        return [Fault("unreadable", symbol or symbol_in_name(file.path), file.path, detail=str(error))]


def read_series(sheet: Sheet, default_symbol: str | None) -> list[Series | Fault]:
    if any(column.group for column in sheet.columns):
        return list(_by_column(sheet, _two_levels(sheet.columns, sheet.path)))
    if _is_wide(sheet.columns):
        joined = _joined_names(sheet.columns)
        wide = [(column.name, column) for column in sheet.columns]
        return list(_by_column(sheet, _two_levels(joined, sheet.path) if joined else wide))
    close = sheet.find(_CLOSE_NAMES)
    if close is None:
        names = ", ".join(column.name for column in sheet.columns[:12])
        raise InputError(f"{sheet.path}: no column holds a close (Close, Adj Close, Price); its columns are {names}")
    if symbols := sheet.find(SYMBOL_NAMES):
        return list(_by_row(sheet, symbols, close))
    if default_symbol is None:
        raise InputError(f"{sheet.path}: neither its content nor its name gives a symbol; pass it as SYMBOL=path")
    rows = Rows(sheet, [close])
    return [_series(default_symbol, sheet, close, Bars(rows.dates, rows.numbers(close)))]


def _is_wide(columns: list[Column]) -> bool:
    """OPEN, LOW and LAST are tickers too, so a few such names among many do not make a table of bars."""
    keys = [column.key for column in columns]
    fields = sum(key in _OTHER_FIELDS for key in keys)
    has_close = any(key in _CLOSE_NAMES and (key != "last" or len(keys) < 12) for key in keys)
    return not has_close and (fields * 2 <= len(keys) and "volume" not in keys)


def _joined_names(columns: list[Column]) -> list[Column]:
    """`SPY.Adjusted` and `Close_SPY` as two levels."""
    matches = [(column, form.fullmatch(column.name)) for column in columns for form in _JOINED_NAMES]
    return [Column(column.index, found["field"], found["of"]) for column, found in matches if found]


def _two_levels(columns: list[Column], path: str) -> list[tuple[str, Column]]:
    if not any(column.key in _CLOSE_NAMES for column in columns):
        columns = [Column(column.index, column.group or "", column.name) for column in columns]
    by_symbol: dict[str, list[Column]] = {}
    for column in columns:
        if column.group and key_of(column.group) != "adj":
            by_symbol.setdefault(column.group, []).append(column)
    closes = [(symbol, find_column(own, _CLOSE_NAMES, path)) for symbol, own in by_symbol.items()]
    if not any(close for _, close in closes):
        raise InputError(f"{path}: no column holds a close (Close, Adj Close, Price)")
    return [(symbol, close) for symbol, close in closes if close]


def _by_column(sheet: Sheet, closes: list[tuple[str, Column]]) -> Iterator[Series | Fault]:
    rows = Rows(sheet, [column for _, column in closes])
    numeric = [(symbol, column) for symbol, column in closes if not rows.is_prose(column)]
    if not numeric:
        raise InputError(f"{sheet.path}: no column holds a close; none has numbers")
    for symbol, column in numeric:
        try:
            yield _series(symbol, sheet, column, Bars(rows.dates, rows.numbers(column)))
        except InputError as error:
            yield Fault("unreadable", symbol.upper(), sheet.path, detail=str(error))


def _by_row(sheet: Sheet, symbols: Column, close: Column) -> Iterator[Series]:
    rows = Rows(sheet, [symbols, close])
    labels, codes = rows.labels(symbols)
    # Stooq's bulk files write SPY.US.
    names, merged = np.unique([label.upper().removesuffix(".US") for label in labels], return_inverse=True)
    for symbol, bars in split_by_symbol(names.tolist(), merged[codes], rows.dates, rows.numbers(close)).items():
        if not symbol:
            raise InputError(f"{sheet.path}: the row for {bars.dates[0]} has no {symbols.name}")
        yield _series(symbol, sheet, close, bars)


def _series(symbol: str, sheet: Sheet, column: Column, bars: Bars) -> Series:
    if not is_symbol(symbol):
        raise InputError(f"{sheet.path}: {symbol!r} is not a symbol such as SPY, BRK-B or ^VIX")
    return Series(Origin(symbol.upper(), sheet.path, column.name), bars)


def _select(found: list[Series | Fault], symbol: str, path: str) -> list[Series | Fault]:
    named = [one for one in found if (one.origin.symbol if isinstance(one, Series) else one.symbol) == symbol]
    if named:
        return named
    if len(found) > 1:
        raise InputError(f"{path}: holds {len(found)} symbols, and {symbol} is not among them")
    if isinstance(only := found[0], Fault):
        raise InputError(only.detail)
    return [Series(Origin(symbol, path, only.origin.column), only.bars)]
