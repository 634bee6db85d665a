"""The snapshot that a refresh writes: one Parquet file of closes, with its provenance inside."""

import hashlib
from datetime import datetime
from pathlib import Path

import msgspec
import pyarrow as pa

from parity_pipeline.io.files import File, replacing
from parity_pipeline.prices.model import Bars, Provenance, long_table

_KEY = b"parity.snapshot"


def write_snapshot(path: Path, series: dict[str, Bars], source: str, fetched_at: datetime) -> Provenance:
    import pyarrow.parquet

    digest = hashlib.sha256()
    for symbol, bars in sorted(series.items()):
        digest.update(symbol.encode() + bars.dates.astype("<i8").tobytes() + bars.closes.astype("<f8").tobytes())
    provenance = Provenance(source, fetched_at.isoformat(timespec="seconds"), digest.hexdigest())
    table = long_table(series).rename_columns({"close": "adj_close"})
    with replacing(path) as draft:
        pyarrow.parquet.write_table(table.replace_schema_metadata({_KEY: msgspec.json.encode(provenance)}), draft)
    return provenance


def read_provenance(file: File) -> Provenance | None:
    """None for any file that a refresh did not write."""
    if not file.data.startswith(b"PAR1"):
        return None
    import pyarrow.parquet

    try:
        metadata = pyarrow.parquet.read_schema(pa.BufferReader(file.data)).metadata or {}
        return msgspec.json.decode(metadata[_KEY], type=Provenance)
    except (KeyError, OSError, pa.ArrowException, msgspec.DecodeError):
        return None
