"""The rows of a sheet that have a date, and their cells as numbers or labels."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from parity_pipeline.calendars import XNYS, Calendar, Dates
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.tables.base import Sheet
from parity_pipeline.io.tables.dates import AmbiguousDatesError, Stamps, parse_stamps
from parity_pipeline.io.tables.header import Column, looks_like_number
from parity_pipeline.io.tables.numbers import QUOTES, Notation, UnreadableNumberError, is_blank, is_prose, parse_numbers
from parity_pipeline.io.tables.zones import bar_dates, clock_in


class NotNumbersError(InputError):
    """A column holds something else."""

    column: Column


class Rows:
    """Some columns of a sheet, on the rows that have a date.

    Notes around the table are passed over. So are totals, units and other lines of values, unless `strict`.
    """

    def __init__(
        self, sheet: Sheet, columns: Sequence[Column], calendar: Calendar = XNYS, *, strict: bool = False
    ) -> None:
        self._sheet, self._calendar, self._strict = sheet, calendar, strict
        indices = [column.index for column in columns]
        stored, self._stored_numbers = sheet.stored_numbers(indices)
        self._stored = {index: position for position, index in enumerate(stored)}
        unparsed = [index for index in indices if index not in self._stored]
        written, *cells = sheet.cells([sheet.date_index, *unparsed])
        if len(written) * len(columns) > limits.CELLS_READ:
            raise InputError(
                f"{sheet.path}: {len(written):,} rows by {len(columns):,} columns is past the limit of "
                f"{limits.CELLS_READ:,} cells"
            )
        self._cells = dict(zip(unparsed, cells, strict=True))
        if strict and (stray := sheet.stray_line()):
            raise InputError(f"{sheet.path}: {stray} holds values but is no row of the table; remove it")
        self.stamps: Stamps = self._parse(written)
        self._dated = ~np.isnat(self.stamps.dates)
        if not self._dated.all():
            self._require_no_data(written, indices)
            self.stamps = self.stamps.take(self._dated)
            self._stored_numbers = self._stored_numbers[self._dated] if stored else self._stored_numbers
        if not self._dated.any():
            raise InputError(f"{sheet.path}: has a header but no rows of data")

    @cached_property
    def dates(self) -> Dates:
        """Each row's date, as that of a bar."""
        return bar_dates(self.stamps, self._calendar)

    def first_intraday_date(self, groups: NDArray[np.integer] | None = None) -> np.datetime64 | None:
        """The first date that has several times of day, if any. `groups` tells a long table's symbols apart."""
        if self.stamps.times is None:
            return None
        instants = clock_in("UTC", self.stamps)
        groups = np.zeros(len(instants), np.intp) if groups is None else groups
        order = np.lexsort((groups, self.dates))
        dates, groups, instants = self.dates[order], groups[order], instants[order]
        repeats = (dates[1:] == dates[:-1]) & (groups[1:] == groups[:-1]) & (instants[1:] != instants[:-1])
        return dates[repeats.argmax()] if repeats.any() else None

    def numbers(self, column: Column, notation: Notation = QUOTES) -> NDArray[np.float64]:
        """NaN where a cell is blank."""
        if column.index in self._stored:
            return self._stored_numbers[:, self._stored[column.index]].copy()
        cells = self._dated_cells(column)
        try:
            return parse_numbers(cells, notation)
        except UnreadableNumberError as error:
            place = self._sheet.place_of(str(cells[error.row]))
            problem = f"{place}{column.name} on {self.stamps.dates[error.row]}: {error}"
        except pa.ArrowException:
            problem = f"{column.name} holds {cells.type}, not numbers"
        refusal = NotNumbersError(f"{self._sheet.path}: {problem}")
        refusal.column = column
        raise refusal

    def table(self, columns: Sequence[Column], notation: Notation) -> NDArray[np.float64]:
        """These columns' numbers side by side. It may be the caller's own memory, so it is not to be changed."""
        if [column.index for column in columns] == list(self._stored):
            return self._stored_numbers
        return np.array([self.numbers(column, notation) for column in columns]).T

    def labels(self, column: Column) -> tuple[list[str], NDArray[np.intp]]:
        """The distinct texts of a column, trimmed, and each row's index into them."""
        encoded = self._texts(self._dated_cells(column), column.name).fill_null("").dictionary_encode()
        tidy = [normalize("NFKC", label).strip() for label in encoded.dictionary.to_pylist()]
        labels, merged = np.unique(np.array(tidy, object), return_inverse=True)
        return labels.tolist(), merged[encoded.indices.to_numpy()]

    def is_prose(self, column: Column) -> bool:
        return column.index not in self._stored and is_prose(self._dated_cells(column))

    def _parse(self, written: pa.Array) -> Stamps:
        try:
            return parse_stamps(written, self._calendar)
        except AmbiguousDatesError as error:
            raise InputError(f"{self._sheet.path}: {error}") from None
        except pa.ArrowException:
            raise InputError(f"{self._sheet.path}: the date column holds {written.type}, not dates") from None

    def _all_cells(self, index: int) -> pa.Array:
        return self._cells[index] if index in self._cells else self._sheet.cells([index])[0]

    def _dated_cells(self, column: Column) -> pa.Array:
        cells = self._all_cells(column.index)
        return cells if len(cells) == len(self.stamps.dates) else cells.filter(self._dated)

    def _texts(self, cells: pa.Array, name: str) -> Any:
        try:
            return cells.cast(pa.string())
        except pa.ArrowException:
            raise InputError(f"{self._sheet.path}: {name} holds {cells.type}, not text or numbers") from None

    def _require_no_data(self, written: pa.Array, indices: list[int]) -> None:
        """Empty rows and notes may go. A row whose date is misspelt may not."""
        rows = np.flatnonzero(~self._dated)
        last_dated = np.flatnonzero(self._dated).max(initial=-1)
        cells = [self._texts(self._all_cells(index).take(rows), "a column") for index in indices]
        has_values = ~np.logical_and.reduce([np.ones(len(rows), np.bool_), *map(is_blank, cells)])
        stamps = self._texts(written.take(rows), "the date column")
        for position in np.flatnonzero(has_values | ~is_blank(stamps)).tolist():
            text, row = (stamps[position].as_py() or "").strip(), rows[position]
            is_footer = row > last_dated >= 0 and bool(text) and not any(letter.isdigit() for letter in text)
            if is_footer and self._strict and has_values[position]:
                is_footer = not any(looks_like_number(column[position].as_py() or "") for column in cells)
            if text[:1].isdigit() or (has_values[position] and not is_footer):
                problem = f"{text!r} is not a date from 1900 to 2100, such as 2024-01-31" if text else "has no date"
                place = (text and self._sheet.place_of(text)) or f"row {row + 1} of the data: "
                raise InputError(f"{self._sheet.path}: {place}{problem}; correct or remove the row")
