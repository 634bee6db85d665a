"""The snapshot that a refresh writes: one Parquet file of both kinds of close, with its provenance inside."""

import hashlib
from datetime import datetime
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct

from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File, read_file, replacing
from parity_pipeline.prices.model import Bars, Closes, Fault, Provenance, long_table
from parity_pipeline.prices.reader import Series, read_prices

_PROVENANCE = b"parity.snapshot"
_CALENDARS = b"parity.calendars"  # by symbol; a snapshot without it is on XNYS


class History(Struct, frozen=True):
    """One symbol's part of a snapshot."""

    adjusted: Bars
    raw: Closes  # on the same dates, NaN where unknown
    calendar: Calendar


def write_snapshot(path: Path, histories: dict[str, History], source: str, fetched_at: datetime) -> Provenance:
    import pyarrow.parquet

    histories = dict(sorted(histories.items()))
    digest = hashlib.sha256()
    for symbol, history in histories.items():
        digest.update(symbol.encode() + history.adjusted.dates.astype("<i8").tobytes())
        digest.update(history.adjusted.closes.astype("<f8").tobytes() + history.raw.astype("<f8").tobytes())
    provenance = Provenance(source, fetched_at.isoformat(timespec="seconds"), digest.hexdigest())
    table = long_table({symbol: history.adjusted for symbol, history in histories.items()})
    raw = pa.array(np.concatenate([history.raw for history in histories.values()]), from_pandas=True)
    table = table.rename_columns(["date", "symbol", "adj_close"]).append_column("close", raw)
    calendars = {symbol: history.calendar.name for symbol, history in histories.items()}
    metadata = {_PROVENANCE: msgspec.json.encode(provenance), _CALENDARS: msgspec.json.encode(calendars)}
    with replacing(path) as draft:
        pyarrow.parquet.write_table(table.replace_schema_metadata(metadata), draft)
    return provenance


def read_snapshot(path: Path) -> dict[str, History]:
    """Nothing, if there is no such file."""
    if not path.exists():
        return {}
    file = read_file(path, limits.TABLE_BYTES)
    calendars = msgspec.json.decode(_metadata(file).get(_CALENDARS, b"{}"), type=dict[str, str])
    raw = {one.origin.symbol: one.bars.closes for one in read_prices(file, closes="raw") if isinstance(one, Series)}
    histories = {}
    for one in read_prices(file):
        if isinstance(one, Fault):
            raise InputError(f"{one.detail}\nMove the file away to start a new snapshot.")
        symbol, unknown = one.origin.symbol, np.full(len(one.bars.dates), np.nan)
        histories[symbol] = History(one.bars, raw.get(symbol, unknown), Calendar(calendars.get(symbol, XNYS.name)))
    return histories


def read_provenance(file: File) -> Provenance | None:
    """None for any file that a refresh did not write."""
    try:
        return msgspec.json.decode(_metadata(file)[_PROVENANCE], type=Provenance)
    except (KeyError, msgspec.DecodeError):
        return None


def _metadata(file: File) -> dict[bytes, bytes]:
    if not file.data.startswith(b"PAR1"):
        return {}
    import pyarrow.parquet

    try:
        return pyarrow.parquet.read_schema(pa.BufferReader(file.data)).metadata or {}
    except (OSError, pa.ArrowException):
        return {}
