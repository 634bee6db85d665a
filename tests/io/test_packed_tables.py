"""Compressed files, workbooks and Parquet, and their limits."""

import gzip
import io
import zipfile
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File
from parity_pipeline.io.tables.sheet import Rows, inner_name, read_sheet, unpack

CSV = b"date,SPY\n2024-01-02,0.1\n2024-01-03,0.25\n"
CONTENT = (["2024-01-02", "2024-01-03"], [0.1, 0.25])
CELLS = [["date", "SPY"], [datetime(2024, 1, 2), 0.1], [datetime(2024, 1, 3), 0.25]]


def content(data):
    sheet = read_sheet(File("mine", data))
    rows = Rows(sheet, sheet.columns)
    return rows.dates.astype(str).tolist(), rows.numbers(sheet.columns[0]).tolist()


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()  # whose first sheet stays empty
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def edited(book, old, new):
    archive = zipfile.ZipFile(io.BytesIO(book))
    assert any(old in archive.read(name) for name in archive.namelist())
    return zipped({name: archive.read(name).replace(old, new) for name in archive.namelist()})


def parquet(columns, **options):
    pyarrow.parquet.write_table(pa.table(columns), stream := io.BytesIO(), **options)
    return stream.getvalue()


def test_each_packing_reads_alike():
    columns = dict(zip(["date", "SPY"], CONTENT, strict=True))
    for data in (
        gzip.compress(CSV),
        zipped({"a/spy.csv": CSV, "__MACOSX/a/._spy.csv": b"x"}),
        workbook(weights=CELLS),
        zipped({"spy.xlsx": workbook(weights=CELLS)}),
        edited(workbook(weights=CELLS), b'ref="A1:B3"', b'ref="A1:B2"'),
        edited(workbook(weights=CELLS), b"<v>0.25</v>", b"<f>1/4</f><v>0.25</v>"),
        parquet(columns, row_group_size=1),
        parquet(columns, use_dictionary=False, column_encoding={"date": "DELTA_BYTE_ARRAY"}),
    ):
        assert content(data) == CONTENT


def test_an_unpacked_file_keeps_both_names():
    for path, data in (("spy.csv.gz", gzip.compress(CSV)), ("all.zip", zipped({"a/spy.csv": CSV})), ("spy.csv", CSV)):
        file = unpack(File(path, data))
        assert (file.path, inner_name(file), file.data) == (path, "spy.csv", CSV)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(CSV)[:-9], "cut short"),
        (gzip.compress(gzip.compress(CSV)), "another compressed file"),
        (zipped({"a.csv": CSV})[:-30], "cut short"),
        (zipped({"a.csv": CSV, "b.csv": CSV}), r"2 files \(a.csv, b.csv\)"),
        (zipped({"[Content_Types].xml": b"<"}), "not readable as an .xlsx"),
        (workbook(old=CELLS, new=CELLS), r"2 filled sheets \(old, new\)"),
        (workbook(), "is empty"),
        (workbook(one=[*CELLS, [datetime(2024, 1, 4), "#DIV/0!"]]), "line 4: SPY on 2024-01-04: '#DIV/0!'"),
        (workbook(one=[*CELLS, [datetime(2024, 1, 4), "=B2*2"]]), "'=B2.2' is not a number"),
        (b"PAR1 and no more", "not readable as Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, message):
    with pytest.raises(InputError, match=f"^mine: .*{message}"):
        content(data)


def repeated(value, kind=None):
    return pa.array([value] * 2000, kind)


@pytest.mark.parametrize(
    ("limit", "value", "data"),
    [
        ("TABLE_BYTES", 10**6, lambda: gzip.compress(CSV + b"\n" * 10**6)),
        ("TABLE_BYTES", 10**6, lambda: zipped({"a.csv": CSV + b"\n" * 10**6})),
        ("WORKBOOK_BYTES", 1000, lambda: workbook(one=CELLS)),
        ("WORKBOOK_CELLS", 5, lambda: workbook(one=CELLS)),
        ("CELLS_READ", 1999, lambda: parquet({"date": repeated(20240102), "SPY": repeated(1)})),
        ("TABLE_ROWS", 1999, lambda: parquet({"date": repeated(1)})),
        ("TABLE_CELLS", 10**4, lambda: parquet({"date": repeated([1] * 10)})),
        ("TABLE_BYTES", 10**6, lambda: parquet({"date": repeated("x" * 1000)})),
        ("TABLE_BYTES", 10**6, lambda: parquet({"date": repeated([{"note": "x" * 1000}])})),
        ("TABLE_BYTES", 10**6, lambda: parquet({"date": repeated("x" * 1000)}, use_dictionary=False)),
        ("TABLE_BYTES", 10**6, lambda: parquet({"date": repeated(b"x" * 1000, pa.binary(1000))})),
        (
            "TABLE_BYTES",
            10**6,
            lambda: parquet({"date": repeated("x" * 1000)}, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"),
        ),
    ],
)
def test_a_small_file_that_stands_for_a_large_one_is_refused(monkeypatch, limit, value, data):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="the limit of"):
        content(data())
