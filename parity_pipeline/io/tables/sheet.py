"""One face for every kind of table: named columns, and rows that each have a date."""

import pyarrow as pa

from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File
from parity_pipeline.io.tables.archives import GZIP, ZIP, inner_name, unpack
from parity_pipeline.io.tables.base import Sheet, find_column
from parity_pipeline.io.tables.delimited import Delimited
from parity_pipeline.io.tables.frames import frame_digest, frame_sheet
from parity_pipeline.io.tables.parquet import read_parquet
from parity_pipeline.io.tables.rows import Rows
from parity_pipeline.io.tables.workbook import workbook_as_csv

__all__ = [
    "Rows",
    "Sheet",
    "find_column",
    "frame_digest",
    "frame_sheet",
    "inner_name",
    "is_json",
    "read_parquet",
    "read_sheet",
    "unpack",
]

_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def is_json(file: File) -> bool:
    opening = file.data[:200].lstrip(b"\xef\xbb\xbf \t\r\n")[:1]
    return opening in (b"{", b"[") or inner_name(file).lower().endswith(".json")


def read_sheet(file: File) -> Sheet:
    """Parquet, a workbook or delimited text, compressed or not, told apart by content."""
    file = unpack(file)
    if file.data.startswith(GZIP):
        raise InputError(f"{file.path}: holds another compressed file; unpack it")
    if file.data.startswith(_OLD_WORKBOOK):
        raise InputError(f"{file.path}: is an .xls workbook, or one with a password; save it as .xlsx or CSV")
    if not file.data.startswith(b"PAR1"):
        return Delimited(workbook_as_csv(file) if file.data.startswith(ZIP) else file)
    try:
        frame = read_parquet(file).to_pandas(date_as_object=False, use_threads=False)
    except (pa.ArrowException, ValueError, TypeError, KeyError) as error:  # what it says of its index may be wrong
        raise InputError(f"{file.path}: not readable as Parquet: {error}") from None
    return frame_sheet(frame, file.path)
