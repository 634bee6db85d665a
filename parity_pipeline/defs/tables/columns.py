"""What the tables have in common."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline.calendars import Dates

# pandas reads Arrow's plain dates as Python objects, and this type as dates that it can compare with a text.
DATE = pa.timestamp("ms")
NO_DATES: Dates = np.empty(0, "datetime64[D]")


class Stored(Struct, frozen=True):
    """An asset's table, and what else it takes to read its value back."""

    table: pa.Table
    companions: Mapping[str, pa.Table] = {}  # each in a file beside the table
    footer: bytes = b"null"  # JSON


def date_column(dates: Dates) -> pa.Array:
    return pa.array(dates.view(np.int64) * 86_400_000, DATE)


def dates_of(column: pa.ChunkedArray) -> Dates:
    dates: Dates = column.to_numpy().astype("datetime64[D]")
    return dates


def text_column(texts: Sequence[str], rows: NDArray[np.integer], is_null: NDArray[np.bool_] | None = None) -> pa.Array:
    """`texts[rows]`, without a copy of a text for each row."""
    indices = pa.array(rows.astype(np.int32, copy=False), mask=is_null)
    return pa.DictionaryArray.from_arrays(indices, pa.array(texts, pa.string()))


def repeated(texts: Sequence[str], counts: Sequence[int] | NDArray[np.intp]) -> pa.Array:
    numbers = numbered(texts)
    return text_column(list(numbers), np.array([numbers[text] for text in texts], np.int32).repeat(counts))


def numbered(texts: Iterable[str]) -> dict[str, int]:
    return {text: number for number, text in enumerate(dict.fromkeys(texts))}


def split_by(table: pa.Table, column: str) -> dict[str, pa.Table]:
    """The rows for each text in `column`, in their order."""
    texts = table[column].cast(pa.large_string()).combine_chunks().dictionary_encode()
    codes = texts.indices.to_numpy()
    ordered, counts = table.take(codes.argsort(kind="stable")), np.bincount(codes)
    slices = zip(texts.dictionary.to_pylist(), (counts.cumsum() - counts).tolist(), counts.tolist(), strict=True)
    return {text: ordered.slice(start, count) for text, start, count in slices}
