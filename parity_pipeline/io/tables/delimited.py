"""Delimited text as columns of cells."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File
from parity_pipeline.io.tables.base import Sheet
from parity_pipeline.io.tables.dates import looks_like_date
from parity_pipeline.io.tables.header import Column, find_header, looks_like_number

_HEAD_LINES = 60
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Delimited(Sheet):
    def __init__(self, file: File) -> None:
        self._file, self.path = file, file.path
        head = [found[0] for found in islice(_LINE.finditer(file.text()), _HEAD_LINES)]
        for delimiter in ",;\t|":
            rows = [self._split(line, delimiter) for line in head]
            if (header := find_header(rows)) and header.columns:
                break
        else:
            raise InputError(f"{file.path}: {_why_no_table(head)}")
        self._delimiter = delimiter
        self._body = len("".join(head[: header.first_row]).encode()) + 3 * file.data.startswith(b"\xef\xbb\xbf")
        # Exporters differ on a separator at the end of the header and of the rows.
        first_row = rows[header.first_row] if header.first_row < len(rows) else []
        fits = len(first_row) > header.columns[-1].index and not any(first_row[header.width :])
        self._width = len(first_row) if fits else header.width
        self._above, self._header_lines = rows[: header.first_row], header.last_row + 1
        self._ragged: list[str] = []
        named = {header.date_index, *(column.index for column in header.columns)}
        unnamed = [Column(index, "") for index in range(self._width) if index not in named]
        super().__init__(file.path, header.columns + unnamed, header.date_index)

    def cells(self, indices: Sequence[int]) -> list[pa.Array]:
        """These columns as text. Only they are converted, which is most of what reading costs."""
        body = pa.py_buffer(self._file.data).slice(self._body)
        if not body.size:
            return [pa.array([], pa.string()) for _ in indices]
        names = [str(index) for index in indices]
        ragged: list[str] = []

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            ragged.append(row.text)
            return "skip"

        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(body),
                pyarrow.csv.ReadOptions(
                    column_names=[str(index) for index in range(self._width)], use_threads=False, block_size=2**24
                ),
                pyarrow.csv.ParseOptions(delimiter=self._delimiter, invalid_row_handler=set_aside),
                pyarrow.csv.ConvertOptions(
                    include_columns=names,
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid as error:
            raise InputError(f"{self.path}: not readable as a table: {error}") from None
        for line in ragged:
            self._require_no_data(line)
        self._require_closed_quotes(table.num_rows + len(ragged))
        self._ragged = ragged
        return [table[name].combine_chunks() for name in names]

    def stray_line(self) -> str | None:
        for number, cells in enumerate(self._above, 1):
            is_dated = any(map(looks_like_date, cells[self.date_index : self.date_index + 1]))
            if is_dated and any(map(looks_like_number, cells[self.date_index + 1 :])):
                return f"line {number}, above the header,"
            if number > self._header_lines and any(cells[1:]):
                return f"line {number}, below the header,"
        for line in self._ragged:
            if any(map(looks_like_number, self._split(line, self._delimiter)[1:])):
                return f"{self.place_of(line)}{line[:60]!r}"
        return None

    def place_of(self, text: str) -> str:
        data, edge = self._file.data, re.escape(self._delimiter) + r'\r\n"'
        whole_cell = re.compile(f"(?<![^{edge} ]){re.escape(text)} *(?![^{edge}])".encode())
        found = whole_cell.search(data, self._body)
        return f"line {len(data[: found.start() + 1].splitlines())}: " if found else ""

    def _require_closed_quotes(self, rows_read: int) -> None:
        """A quote that is left open takes all later rows into one cell."""
        data = self._file.data
        if b'"' not in data or data.count(b'"', self._body) % 2 == 0:
            return
        if rows_read < sum(map(bool, data[self._body :].splitlines())):
            lines = data.splitlines()
            number = next(n for n, line in enumerate(lines, 1) if n > len(self._above) and line.count(b'"') % 2)
            raise InputError(f"{self.path}: line {number}: a quotation mark is never closed")

    def _require_no_data(self, line: str) -> None:
        cells = self._split(line, self._delimiter)
        dated = cells[self.date_index : self.date_index + 1]
        if any(looks_like_date(cell) or cell[:1].isdigit() for cell in dated) or any(map(looks_like_date, cells)):
            raise InputError(
                f"{self.path}: {self.place_of(line)}the row has {len(cells)} fields where the others have "
                f"{self._width}; it may be cut short, or hold a separator inside a value"
            )

    def _split(self, line: str, delimiter: str) -> list[str]:
        try:
            cells = next(csv.reader(io.StringIO(line, newline=None), delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error as error:
            raise InputError(f"{self.path}: not readable as a table: {error}") from None
        return [cell.strip() for cell in cells]


def _why_no_table(head: list[str]) -> str:
    start = "".join(head).strip()
    if not start:
        return "is empty"
    if re.match(r"(?i)<(!doctype|html|\?xml)", start):
        return "is a web page, not a table; the download probably failed"
    return f"has no header row with a date column; it begins {start.splitlines()[0][:60]!r}"
