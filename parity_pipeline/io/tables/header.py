"""Finding a table's header among titles, notes and units, and what each column is called."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from parity_pipeline.io.tables.dates import looks_like_date

# Best first, as a table may have both a date and a time.
DATE_NAMES = (
    *("date", "tradedate", "tradingdate", "pricedate", "observationdate", "asofdate", "datadate", "dates"),
    *("datetime", "timestamp", "session", "day", "datum", "fecha", "data", "time", "t", "index"),
)
SYMBOL_NAMES = ("symbol", "ticker", "asset", "symbols", "tickers")
_NUMBER = re.compile(r"[\s$€£(+\N{MINUS SIGN}-]*[.,]?\d[\d.,]*([eE][+-]?\d+)?[\s%)]*")
_DATE_START = re.compile(r"\d+[-/.]\d+[-/.]\d+")


class Column(Struct, frozen=True):
    index: int
    name: str
    group: str | None = None  # the other level of a two-level header

    @property
    def key(self) -> str:
        return key_of(self.name)


class Header(Struct, frozen=True):
    date_index: int
    columns: list[Column]  # the named ones, less the date
    last_row: int  # units or notes may stand between it and the first row of data
    first_row: int
    width: int


@lru_cache(maxsize=16_384)
def key_of(name: str) -> str:
    """A name without its case, spaces, punctuation or a unit in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", name.lower())


def looks_like_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def find_header(rows: Sequence[list[str]]) -> Header | None:
    """`rows` are a file's first rows, with their cells trimmed."""
    named: tuple[int, int] | None = None
    unnamed: Header | None = None
    filled: list[int] = []
    for number, row in enumerate(rows):
        if not any(row):
            continue
        is_dated = looks_like_date(row[min(named[1] if named else 0, len(row) - 1)])
        column = None if is_dated else date_column(row)  # in a dated row, TIME is a ticker
        if column is not None and len(row) > 1 and not _is_dated_title(row[min(column + 1, len(row) - 1)]):
            named = number, column
        elif named and _is_data(row, named[1]):
            return _header(rows, [line for line in filled if line <= named[0]], filled[-1], named[1], number)
        elif filled and not unnamed and len(row) > 1 and looks_like_date(row[0]) and any(rows[filled[-1]][1:]):
            unnamed = _header(rows, filled, filled[-1], 0, number)  # a pandas index without a name
        filled.append(number)
    if named and not unnamed:
        return _header(rows, [line for line in filled if line <= named[0]], named[0], named[1], len(rows))
    return unnamed


def date_column(names: Sequence[str]) -> int | None:
    # In capitals the short names are tickers: T is AT&T and DAY is Dayforce.
    tickers = {"T", "DAY"} | ({"TIME", "DATA", "INDEX"} if key_of(names[0]) in ("", *DATE_NAMES) else set())
    keys = [key_of(name) if index == 0 or name not in tickers else "" for index, name in enumerate(names)]
    found = next((keys.index(name) for name in DATE_NAMES if name in keys), None)
    return None if found is None or (names[0] == "" and keys[found] in ("time", "t", "day", "data")) else found


def _is_dated_title(beside_date: str) -> bool:
    """`Date,2024-01-31` is a title, but `Date,00700` is a header: that is a ticker in Hong Kong."""
    return looks_like_date(beside_date) and len(beside_date) > 5


def _is_data(row: list[str], date_index: int) -> bool:
    dated = date_index < len(row) and looks_like_date(row[date_index])
    if len(row) == 1:  # a row with another separator
        return not looks_like_date(row[0]) and _DATE_START.match(row[0]) is not None
    return dated or any(map(looks_like_number, row))


def _header(rows: Sequence[list[str]], above: list[int], last: int, date_index: int, first_row: int) -> Header | None:
    levels = [rows[number] for number in above[-3:]]
    if last != above[-1]:
        levels.append(rows[last])
    names = rows[above[-1]]
    filled = sum(map(bool, names))
    is_labelled = any(key_of(row[0]) in SYMBOL_NAMES for row in levels[-3:-1] if len(row) == len(names))
    if (filled == 1 and names[date_index]) or (is_labelled and filled * 2 < len(names)):
        levels = levels[-3:-1]  # yfinance writes the index's name on a row of its own
        names = levels[-1] if levels else names
    if not levels or any(looks_like_date(name) and not name.isdigit() for name in names):
        return None
    other = next((row for row in reversed(levels) if row is not names and _is_second_level(row, names)), None)
    columns = [
        Column(index, name, other[index] if other and index < len(other) else None)
        for index, name in enumerate(names)
        if name and index != date_index
    ]
    last_row = last if other is rows[last] else above[-1]
    return Header(date_index, columns, last_row=last_row, first_row=first_row, width=len(names))


def _is_second_level(row: list[str], names: list[str]) -> bool:
    """Unlike a row of units or group titles, one of symbols is labelled, or tells equal names apart."""
    if len(row) != len(names) or sum(map(bool, row)) < len(row) - 1:
        return False
    given = [name for name in names if name]
    labelled = key_of(row[0]) in SYMBOL_NAMES or (key_of(names[0]) in SYMBOL_NAMES and key_of(row[0]) != "")
    return labelled or (len(set(given)) < len(given) and len(set(zip(row, names, strict=True))) == len(row))
