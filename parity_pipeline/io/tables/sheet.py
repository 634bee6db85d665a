"""One face for every kind of table: named columns, and rows that each have a date."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File
from parity_pipeline.io.tables.archives import GZIP, ZIP
from parity_pipeline.io.tables.archives import inner_name as inner_name
from parity_pipeline.io.tables.archives import unpack as unpack
from parity_pipeline.io.tables.dates import AmbiguousDatesError, parse_stamps
from parity_pipeline.io.tables.delimited import Delimited
from parity_pipeline.io.tables.header import Column, date_column
from parity_pipeline.io.tables.numbers import UnreadableNumberError, is_blank, is_prose, parse_numbers
from parity_pipeline.io.tables.parquet import read_parquet as read_parquet
from parity_pipeline.io.tables.workbook import workbook_as_csv
from parity_pipeline.io.tables.zones import bar_dates, clock_in


class Sheet:
    """A table whose header is known and whose cells are read on demand."""

    def __init__(
        self,
        path: str,
        columns: list[Column],
        date_index: int,
        cells: Callable[[Sequence[int]], list[pa.Array]],
        place_of: Callable[[str], str] = lambda _: "",
    ) -> None:
        self.path, self.columns, self.date_index = path, columns, date_index
        self.cells, self.place_of = cells, place_of

    def find(self, keys: Sequence[str]) -> Column | None:
        return find_column(self.columns, keys, self.path)


class Rows:
    """Some columns of a sheet, on the rows that have a date."""

    def __init__(self, sheet: Sheet, columns: Sequence[Column], calendar: Calendar = XNYS) -> None:
        self._sheet = sheet
        stamps, *cells = sheet.cells([sheet.date_index, *(column.index for column in columns)])
        try:
            self.stamps = parse_stamps(stamps, calendar)
        except AmbiguousDatesError as error:
            raise InputError(f"{sheet.path}: {error}") from None
        except pa.ArrowException:
            raise InputError(f"{sheet.path}: the date column holds {stamps.type}, not dates") from None
        if (undated := np.isnat(self.stamps.dates)).any():
            self._require_no_data(undated, stamps, cells)
            self.stamps, cells = self.stamps.take(~undated), [column.filter(~undated) for column in cells]
        self.dates = bar_dates(self.stamps, calendar)
        if not len(self.dates):
            raise InputError(f"{sheet.path}: has a header but no rows of data")
        self._cells = dict(zip(columns, cells, strict=True))

    def first_intraday_date(self, groups: NDArray[np.integer] | None = None) -> np.datetime64 | None:
        """The first date that has several times of day, if any. `groups` tells a long table's symbols apart."""
        if self.stamps.times is None or not (self.stamps.times.any() or self.stamps.offsets is not None):
            return None
        instants = clock_in("UTC", self.stamps)
        groups = np.zeros(len(instants), np.intp) if groups is None else groups
        order = np.lexsort((groups, self.dates))
        dates, groups, instants = self.dates[order], groups[order], instants[order]
        repeats = (dates[1:] == dates[:-1]) & (groups[1:] == groups[:-1]) & (instants[1:] != instants[:-1])
        return dates[repeats.argmax()] if repeats.any() else None

    def numbers(self, column: Column) -> NDArray[np.float64]:
        cells = self._cells[column]
        try:
            return parse_numbers(cells)
        except UnreadableNumberError as error:
            place = self._sheet.place_of(str(cells[error.row]))
            raise InputError(f"{self._sheet.path}: {place}{column.name} on {self.dates[error.row]}: {error}") from None
        except pa.ArrowException:
            raise InputError(f"{self._sheet.path}: {column.name} holds {cells.type}, not numbers") from None

    def labels(self, column: Column) -> tuple[list[str], NDArray[np.intp]]:
        """The distinct texts of a column, trimmed, and each row's index into them."""
        encoded = self._cells[column].cast(pa.string()).fill_null("").dictionary_encode()
        tidy = [normalize("NFKC", label).strip() for label in encoded.dictionary.to_pylist()]
        labels, merged = np.unique(np.array(tidy, object), return_inverse=True)
        return labels.tolist(), merged[encoded.indices.to_numpy()]

    def is_prose(self, column: Column) -> bool:
        return is_prose(self._cells[column])

    def _require_no_data(self, undated: NDArray[np.bool_], stamps: pa.Array, cells: list[pa.Array]) -> None:
        """Empty rows, notes and a total below the table may go. A row whose date is misspelt may not."""
        rows = np.flatnonzero(undated)
        last_dated = np.flatnonzero(~undated).max(initial=-1)
        has_values = ~np.logical_and.reduce([is_blank(column.take(rows)) for column in cells])
        for row, stamp, filled in zip(rows, stamps.take(rows).cast(pa.string()).to_pylist(), has_values, strict=True):
            text = (stamp or "").strip()
            is_footer = row > last_dated >= 0 and text and not any(letter.isdigit() for letter in text)
            if text[:1].isdigit() or (filled and not is_footer):
                problem = f"{text!r} is not a date from 1900 to 2100, such as 2024-01-31" if text else "has no date"
                place = (text and self._sheet.place_of(text)) or f"row {row + 1} of the data: "
                raise InputError(f"{self._sheet.path}: {place}{problem}")


def find_column(columns: Sequence[Column], keys: Sequence[str], path: str) -> Column | None:
    """The column with the earliest of `keys`."""
    for key in keys:
        found = [column for column in columns if column.key == key]
        if len(found) > 1:
            raise InputError(f"{path}: {len(found)} columns are named {found[0].name!r}; keep one")
        if found:
            return found[0]
    return None


def is_json(file: File) -> bool:
    opening = file.data[:200].lstrip(b"\xef\xbb\xbf \t\r\n")[:1]
    return opening in (b"{", b"[") or inner_name(file).lower().endswith(".json")


def read_sheet(file: File) -> Sheet:
    """Parquet, a workbook or delimited text, compressed or not, told apart by content."""
    file = unpack(file)
    if file.data.startswith(GZIP):
        raise InputError(f"{file.path}: holds another compressed file; unpack it")
    if file.data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{file.path}: is an .xls workbook, or one with a password; save it as .xlsx or CSV")
    if file.data.startswith(ZIP):
        file = workbook_as_csv(file)
    if file.data.startswith(b"PAR1"):
        return frame_sheet(read_parquet(file).to_pandas(), file.path)
    text = Delimited(file)
    return Sheet(file.path, text.header.columns, text.header.date_index, text.cells, text.place_of)


def frame_sheet(frame: pd.DataFrame, path: str) -> Sheet:
    """The dates are a column or the index; the columns may have two levels, as yfinance's do."""
    labels: list[Any] = list(frame.columns)
    series: list[Any] = [values for _, values in frame.items()]
    if not isinstance(frame.index, pd.RangeIndex):
        labels = [name or "" for name in frame.index.names] + labels
        series = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)] + series
    columns = [
        Column(index, str(label[0]).strip(), str(label[-1]).strip() or None)
        if isinstance(label, tuple)
        else Column(index, str(label).strip())
        for index, label in enumerate(labels)
    ]
    date_index = date_column([column.name for column in columns]) if columns else None
    if date_index is None and isinstance(frame.index, pd.RangeIndex):
        raise InputError(f"{path}: has no date column or date index")
    date_index = date_index or 0
    others = [column for column in columns if column.name and column.index != date_index]
    return Sheet(path, others, date_index, lambda indices: [_cells(series[index]) for index in indices])


def frame_digest(frame: pd.DataFrame) -> str:
    rows = pd.util.hash_pandas_object(frame).to_numpy().tobytes()
    return hashlib.sha256(rows + repr(list(frame.columns)).encode()).hexdigest()


def _cells(values: Any) -> pa.Array:
    try:
        cells = pa.array(values, from_pandas=True)
    except pa.ArrowException:  # numbers and text in one column
        cells = pa.array(values.astype("str"), from_pandas=True)
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
    return cells.cast(pa.string()) if pa.types.is_large_string(cells.type) else cells
