"""An `.xlsx` workbook's one filled sheet, as the CSV that saving it would give but with every digit."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File


def workbook_as_csv(file: File) -> File:
    """Line numbers in the result are the sheet's row numbers."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            sheets = _filled_sheets(file)
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file
        raise InputError(f"{file.path}: not readable as an .xlsx workbook: {error}") from None
    if len(sheets) > 1:
        raise InputError(
            f"{file.path}: has {len(sheets)} filled sheets ({', '.join(list(sheets)[:6])}); "
            "save the one to read as a file of its own"
        )
    rows = next(iter(sheets.values()), [])
    width = max(map(len, rows), default=0)
    _require_size(len(rows) * width, file.path)
    text = io.StringIO()
    csv.writer(text).writerows(row + [""] * (width - len(row)) for row in rows)
    return File(file.path, text.getvalue().encode())


def _filled_sheets(file: File) -> dict[str, list[list[str]]]:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise InputError(
                f"{file.path}: unpacks to more than the limit of {limits.WORKBOOK_BYTES // 2**20:,} MB; save it as CSV"
            )
    load = partial(openpyxl.load_workbook, read_only=True, keep_links=False)
    sheets: dict[str, list[list[str]]] = {}
    for title, row in _rows(load(io.BytesIO(file.data)), file.path):
        sheets.setdefault(title, []).append([_text(cell) for cell in row])
    written = [row for rows in sheets.values() for row in rows]
    if any(text.startswith("=") for row in written for text in row):
        calculated = _rows(load(io.BytesIO(file.data), data_only=True), file.path)
        for row, (_, results) in zip(written, calculated, strict=True):
            # A formula that was never calculated keeps its text, so that it is refused and not taken for a blank.
            row[:] = [
                text if result.value is None and result.data_type == "n" else _text(result)
                for text, result in zip(row, results, strict=True)
            ]
    trimmed = {title: _without_empty_end([_without_empty_end(row) for row in rows]) for title, rows in sheets.items()}
    return {title: rows for title, rows in trimmed.items() if rows}


def _rows(book: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each sheet's rows, with its title."""
    cells = 0
    for sheet in book:
        sheet.reset_dimensions()  # some writers state too small a size, which would cut the table
        for row in sheet.iter_rows():
            cells += max(len(row), 1)
            _require_size(cells, path)
            yield sheet.title, row


def _without_empty_end(items: list[Any]) -> list[Any]:
    while items and not items[-1]:
        items.pop()
    return items


def _text(cell: Any) -> str:
    if cell.data_type == "f" and not isinstance(cell.value, str):
        return "=array formula"
    return "" if cell.value is None else " ".join(str(cell.value).splitlines())


def _require_size(cells: int, path: str) -> None:
    if cells > limits.WORKBOOK_CELLS:
        raise InputError(f"{path}: has more than the limit of {limits.WORKBOOK_CELLS:,} cells; save it as CSV")
