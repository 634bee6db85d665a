"""A table's shape: a bar on each row, or a column or several for each symbol."""

import re
from contextlib import suppress

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline.assets import is_symbol
from parity_pipeline.calendars import Calendar, Dates
from parity_pipeline.errors import InputError
from parity_pipeline.io.tables.header import SYMBOL_NAMES, Column
from parity_pipeline.io.tables.sheet import Rows, Sheet
from parity_pipeline.prices import fields
from parity_pipeline.prices.symbols import symbol_in_name

_CLOSE = r"(?P<field>(?:(?:un)?adj(?:usted)?[ ._]?)?(?:close|price)(?:[ ._]price)?|adjusted)"
_JOINED_NAMES = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_CLOSE}{fields.WORD_BREAK}(?P<of>\S+)",
        rf"(?P<of>\S+?){fields.WORD_BREAK}{_CLOSE}",
        rf"\('{_CLOSE}', '(?P<of>\S+)'\)",  # two levels that pandas flattened
    )
]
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
    if sheet.find(SYMBOL_NAMES) or any(fields.is_sure_close(column.name) for column in columns):
        return None
    if joined := _joined_names(columns, default_symbol):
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
    likely = _matching(sheet.columns, fields.LIKELY_SYMBOL_COLUMNS)
    named = likely + ([] if is_one_series and default_symbol else _matching(sheet.columns, fields.ID_COLUMNS))
    others = [] if is_one_series else [column for column in sheet.columns if not fields.is_close(column.name)]
    for column in dict.fromkeys(named + others[:_MOST_BAR_FIELDS]):
        with suppress(InputError):
            own = Rows(sheet, [column], calendar)
            if column not in named and not own.is_prose(column):
                continue
            labels, codes = own.labels(column)
            if column not in named:
                are_symbols = all(map(fields.looks_like_ticker, labels))
            elif is_one_series and default_symbol:  # a company's name or number is no better than the file's
                are_symbols = all(fields.looks_like_ticker(one.upper()) and not one.isdigit() for one in labels)
            else:
                are_symbols = all(map(is_symbol, labels))
            tells_rows_apart = column in likely or rows_per_day(own.dates, codes) < SEVERAL
            is_row_number = len(labels) == len(codes) > 1
            if are_symbols and tells_rows_apart and not is_row_number and not all(map(fields.names_a_field, labels)):
                return column
    return None


def _matching(columns: list[Column], patterns: tuple[str, ...]) -> list[Column]:
    return [column for pattern in patterns for column in columns if re.fullmatch(pattern, column.key)]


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
    known = [name for name in names if fields.is_field(name) or fields.is_described_close(name)]
    unknown = [name for name in names if name not in known]
    keys = {fields.field_key(name) for name in known}
    words = keys.union(*map(fields.words_of, names))
    has_range = bool(words & {"high", "hi", "askhi"} and words & {"low", "lo", "bidlo"}) or keys >= set("ohlc")
    if has_range and (len(names) <= _MOST_BAR_FIELDS or keys >= {"open", "high", "low"}):
        return True
    closes = [name for name in known if fields.is_close(name) or fields.is_described_close(name)]
    if any(fields.looks_like_ticker(name.upper() if len(name) <= 4 else name) for name in unknown):
        has_close_in_words = any(len(name) > 4 or (name.istitle() and len(name) > 1) for name in closes)
        return has_close_in_words and len(known) >= len(unknown)
    if all(name.isupper() and len(name) <= 4 for name in names):
        # `PRC, VOL` are fields in a file that is named for another symbol.
        return default_symbol is not None or sum(len(name) > 1 for name in names) >= 3
    return len(known) >= len(unknown) if closes else len(known) > len(unknown)


def _joined_names(columns: list[Column], default_symbol: str | None) -> Wide | None:
    """`SPY.Adjusted` and `Close_SPY`, but not `daily_close` or `bid_close`."""
    bars: dict[str, list[Column]] = {}
    for column in columns:
        for found in filter(None, (form.fullmatch(column.name) for form in _JOINED_NAMES)):
            symbol = found["of"]
            if symbol.isupper() or (symbol_in_name(symbol) and not fields.qualifies(symbol)):
                bars.setdefault(symbol, []).append(Column(column.index, found["field"], symbol))
                break
    if len(bars) == 1 and not (only := next(iter(bars))).isupper() and default_symbol not in (None, only.upper()):
        return None
    others = [column for column in columns if not bars.keys() & _possible_symbols(column.name)]
    return Wide(bars=bars, passed_over=others) if bars else None


def _possible_symbols(name: str) -> set[str]:
    """What stands before or after each break in a joined name."""
    breaks = [found.start() for found in re.finditer(fields.WORD_BREAK, name)]
    return {part.strip("'(),") for at in breaks for part in (name[:at], name[at + 1 :])}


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
