"""A table's shape: a bar on each row, or a column or several for each symbol."""

import re
from contextlib import suppress

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline.calendars import Calendar, Dates
from parity_pipeline.errors import InputError
from parity_pipeline.io.tables.header import Column
from parity_pipeline.io.tables.sheet import Rows, Sheet
from parity_pipeline.prices import fields

_CLOSE = r"(?P<field>(?:(?:un)?adj(?:usted)?[ ._]?)?(?:close|price)(?:[ ._]price)?|adjusted)"
_JOINED_NAMES = [re.compile(rf"(?i){form}") for form in (rf"{_CLOSE}[ ._](?P<of>\S+)", rf"(?P<of>\S+?)[ ._]{_CLOSE}")]
_QUALIFIERS = frozenset({"adj", "prev", "previous", "next", "log", "norm", "avg", "mean", "diff", "pct", "usd", "eur"})
_MOST_BAR_FIELDS = 12
SEVERAL = 1.5  # rows a day; fewer are stray repeats, for validation to judge


class Wide(Struct, frozen=True):
    """Either of `closes` and `bars` is empty."""

    closes: list[Column] = []  # each named by its symbol
    bars: dict[str, list[Column]] = {}  # each symbol's fields
    passed_over: list[Column] = []


def wide_layout(sheet: Sheet, default_symbol: str | None) -> Wide | None:
    """None for a table with one bar on each row."""
    columns = sheet.columns
    if any(column.group for column in columns):
        return _two_levels(columns)
    if sheet.find(fields.SYMBOL_COLUMNS) or any(fields.is_sure_close(column.name) for column in columns):
        return None
    if joined := _joined_names(columns):
        return joined
    if _are_fields([column.name for column in columns], default_symbol):
        return None
    return Wide(
        closes=[column for column in columns if not fields.names_a_field(column.name)],
        passed_over=[column for column in columns if fields.names_a_field(column.name)],
    )


def form_a_bar(rows: Rows, columns: list[Column]) -> bool:
    """Whether columns in unknown words are an open, high, low and close: two always enclose the others, narrowly."""
    if not 4 <= len(columns) <= _MOST_BAR_FIELDS or all(fields.looks_like_ticker(one.name) for one in columns):
        return False
    numbers = []
    for column in columns:
        with suppress(InputError):
            numbers.append(rows.numbers(column))
    table = np.array(numbers).reshape(len(numbers), len(rows.dates))
    table = table[:, ~np.isnan(table).any(axis=0)]
    for high in table if table.shape[1] else ():
        near = table[((table <= high).all(axis=1)) & (np.median(table - 0.9 * high, axis=1) > 0)]
        if len(near) >= 4 and (near == near.min(axis=0)).all(axis=1).any():
            return True
    return False


def symbol_column(sheet: Sheet, rows: Rows, calendar: Calendar, default_symbol: str | None) -> Column | None:
    """In a table of bars with no `symbol` or `ticker`, the column that holds symbols all the same, if one does."""
    is_one_series = rows_per_day(rows.dates) < SEVERAL
    keys = fields.LIKELY_SYMBOL_COLUMNS + (() if is_one_series and default_symbol else fields.ID_COLUMNS)
    named = [column for key in keys for column in sheet.columns if column.key == key]
    others = [] if is_one_series else [column for column in sheet.columns if not fields.is_field(column.name)]
    for column in dict.fromkeys(named + others[:_MOST_BAR_FIELDS]):
        with suppress(InputError):
            own = Rows(sheet, [column], calendar)
            labels, codes = own.labels(column)
            if column in named:
                are_symbols = all(fields.looks_like_ticker(label.upper()) for label in labels)
            else:
                are_symbols = own.is_prose(column) and all(map(fields.looks_like_ticker, labels))
            tells_rows_apart = rows_per_day(own.dates, codes) < SEVERAL or column.key in fields.LIKELY_SYMBOL_COLUMNS
            is_row_number = len(labels) == len(codes) > 1
            if are_symbols and tells_rows_apart and not is_row_number and not all(map(fields.is_field, labels)):
                return column
    return None


def rows_per_day(dates: Dates, symbols: NDArray[np.intp] | None = None) -> float:
    """On average. `symbols` numbers each row's symbol."""
    days = dates.view(np.int64)
    keys = np.sort(days if symbols is None else days + (symbols.astype(np.int64) << 32), kind="stable")
    return len(keys) / (1 + int(np.count_nonzero(np.diff(keys))))


def _are_fields(names: list[str], default_symbol: str | None) -> bool:
    """OPEN, LOW, LAST, C and V are tickers too, so a few such names among others do not make a table of bars."""
    if default_symbol in [name.upper() for name in names]:
        return False
    if names == ["0"]:  # a pandas Series without a name
        return True
    known = [name for name in names if fields.is_field(name)]
    unknown = [name for name in names if not fields.is_field(name)]
    keys = {fields.field_key(name) for name in known}
    if keys >= {"open", "high", "low"} or (keys >= set("ohlc") and len(names) <= _MOST_BAR_FIELDS):
        return True
    closes = [name for name in known if fields.is_close(name)]
    if any(fields.looks_like_ticker(name.upper() if len(name) <= 4 else name) for name in unknown):
        has_close_in_words = any(len(name) > 4 or (name.istitle() and len(name) > 1) for name in closes)
        return has_close_in_words and len(known) >= len(unknown)
    if all(name.isupper() and len(name) <= 4 for name in names):
        return default_symbol is not None  # `PRC, VOL` are fields in a file that is named for another symbol
    return len(known) >= len(unknown) if closes else len(known) > len(unknown)


def _joined_names(columns: list[Column]) -> Wide | None:
    """`SPY.Adjusted` and `Close_SPY`."""
    bars: dict[str, list[Column]] = {}
    for column in columns:
        for found in filter(None, (form.fullmatch(column.name) for form in _JOINED_NAMES)):
            symbol = found["of"]
            if symbol.lower() not in _QUALIFIERS and (symbol.isupper() or not fields.is_field(symbol)):
                bars.setdefault(symbol, []).append(Column(column.index, found["field"], symbol))
                break
    others = [column for column in columns if not bars.keys() & _possible_symbols(column.name)]
    return Wide(bars=bars, passed_over=others) if bars else None


def _possible_symbols(name: str) -> set[str]:
    """What stands before or after each break in a joined name."""
    breaks = [found.start() for found in re.finditer("[ ._]", name)]
    return {part for at in breaks for part in (name[:at], name[at + 1 :])}


def _two_levels(columns: list[Column]) -> Wide:
    """The symbols may be on either level."""
    as_fields = sum(fields.is_sure_close(one.name) + fields.is_field(one.name) for one in columns)
    if as_fields < sum(fields.is_sure_close(one.group or "") + fields.is_field(one.group or "") for one in columns):
        columns = [Column(one.index, one.group, one.name) if one.group else one for one in columns]
    bars: dict[str, list[Column]] = {}
    for column in columns:
        if column.group:
            bars.setdefault(column.group, []).append(column)
    return Wide(bars=bars, passed_over=[column for column in columns if not column.group])
