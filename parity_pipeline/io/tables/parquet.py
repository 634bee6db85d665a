"""Parquet within limits. A few megabytes of it can stand for gigabytes, so its sizes are checked before it is read."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File

_FEW_ROWS = 256


def read_parquet(file: File) -> pa.Table:
    import pyarrow.parquet

    try:
        metadata = pyarrow.parquet.read_metadata(pa.BufferReader(file.data))
        groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
        chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
        _require_stated_sizes(metadata, groups, chunks, file.path)
        # The metadata does not say how long repeated texts are, so they stay encoded until they are measured.
        texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
        as_deltas = {chunk.path_in_schema for chunk in texts if any("DELTA" in name for name in chunk.encodings)}
        encoded = sorted({chunk.path_in_schema for chunk in texts} - as_deltas)
        source = pyarrow.parquet.ParquetFile(pa.BufferReader(file.data), metadata=metadata, read_dictionary=encoded)
        batches, text_bytes = [], 0
        for batch in source.iter_batches(_FEW_ROWS if as_deltas else limits.TABLE_ROWS, use_threads=False):
            text_bytes += sum(map(_text_bytes, batch.columns)) if texts else 0
            _require_bytes(text_bytes, file.path)
            batches.append(batch)
        return pa.Table.from_batches(batches, source.schema_arrow)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.path}: not readable as Parquet: {error}") from None


def _require_stated_sizes(metadata: Any, groups: list[Any], chunks: list[Any], path: str) -> None:
    rows = max(metadata.num_rows, sum(group.num_rows for group in groups))
    if rows > limits.TABLE_ROWS:
        raise InputError(f"{path}: has {rows:,} rows, past the limit of {limits.TABLE_ROWS:,}")
    cells = sum(chunk.num_values for chunk in chunks)
    if cells > limits.TABLE_CELLS:
        raise InputError(f"{path}: has {cells:,} cells, past the limit of {limits.TABLE_CELLS:,}")
    _require_bytes(sum(chunk.total_uncompressed_size for chunk in chunks), path)
    fixed = [chunk for chunk in chunks if chunk.physical_type == "FIXED_LEN_BYTE_ARRAY"]
    if fixed:
        lengths = {column.path: column.length for column in metadata.schema}
        _require_bytes(sum(chunk.num_values * lengths[chunk.path_in_schema] for chunk in fixed), path)


def _text_bytes(cells: pa.Array) -> int:
    """The size of a column's texts once each row has its own."""
    if pa.types.is_dictionary(cells.type):
        lengths = pc.binary_length(cells.dictionary).take(cells.indices)
        return int(pc.sum(lengths).as_py() or 0)
    if pa.types.is_struct(cells.type):
        return sum(map(_text_bytes, cells.flatten()))
    if pa.types.is_nested(cells.type):
        return _text_bytes(cells.values)
    return 0 if pa.types.is_primitive(cells.type) else int(cells.nbytes)


def _require_bytes(size: int, path: str) -> None:
    if size > limits.TABLE_BYTES:
        raise InputError(f"{path}: unpacks to more than the limit of {limits.TABLE_BYTES // 2**20:,} MB")
