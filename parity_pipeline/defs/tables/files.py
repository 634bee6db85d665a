"""The tables' files: a folder for each set of inputs, and in it `<asset>.parquet` with its companions."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from parity_pipeline.defs.tables.columns import Stored
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import replacing, shown

KEPT_DAYS = 14

_FOOTER, _RUN, _COMPANIONS = b"parity.footer", b"parity.run", b"parity.companions"
_OUR_FOLDER = re.compile(r"[0-9a-f]{32}")
_OUR_FILE = re.compile(
    r"(raw_fixtures|strategy_pairs|price_tables|features|v03_targets|v04_targets|clipped_targets)"
    r"(\.(other_closes|outside|dates|allocations))?\.parquet"
)
_ALL_DIFFERENT = ("close", "value")  # a dictionary of these would only cost time


def write_tables(path: Path, stored: Stored, run_id: str) -> None:
    run = {_RUN: run_id.encode()}
    for name, table in stored.companions.items():
        _write(path.with_suffix(f".{name}.parquet"), table, run)
    _write(path, stored.table, run | {_FOOTER: stored.footer, _COMPANIONS: " ".join(stored.companions).encode()})


def read_tables(path: Path) -> tuple[Stored, set[str]]:
    """And the runs that wrote them. Overlapping runs on the same inputs may each have written a file."""
    table, notes = _read(path)
    companions = {name: _read(path.with_suffix(f".{name}.parquet")) for name in notes[_COMPANIONS].decode().split()}
    runs = {own[_RUN].decode() for _, own in [(table, notes), *companions.values()]}
    return Stored(table, {name: own for name, (own, _) in companions.items()}, notes[_FOOTER]), runs


def remove_old_tables(root: Path) -> None:
    """Dagster keeps a user's own assets with the prefix `parity` here too, so only our own names are touched."""
    for folder in root.iterdir():
        with suppress(OSError):  # another run may be removing it too, or it holds something else
            is_old = folder.lstat().st_mtime < time.time() - KEPT_DAYS * 86_400
            if is_old and _OUR_FOLDER.fullmatch(folder.name) and not folder.is_symlink():
                ours = [name for name in os.listdir(folder) if _OUR_FILE.fullmatch(name)]
                for name in ours:
                    (folder / name).unlink()
                if ours:
                    folder.rmdir()


def _write(path: Path, table: pa.Table, notes: dict[bytes, bytes]) -> None:
    options = {
        "store_schema": False,  # or pandas would read the columns of text as categories
        "write_statistics": False,
        "use_dictionary": [name for name in table.column_names if name not in _ALL_DIFFERENT] + ["dates.list.element"],
    }
    with replacing(path) as draft, pyarrow.parquet.ParquetWriter(draft, table.schema, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(notes)


def _read(path: Path) -> tuple[pa.Table, dict[bytes, bytes]]:
    problem = "it is not as a run wrote it"
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            if _RUN in (notes := file.metadata.metadata or {}):
                return file.read(), notes
    except FileNotFoundError:
        problem = f"it is missing, and tables are kept for {KEPT_DAYS} days"
    except (OSError, pa.ArrowException) as error:
        problem = str(error)
    raise InputError(f"{shown(path)} cannot be read: {problem}. Materialize every asset")
