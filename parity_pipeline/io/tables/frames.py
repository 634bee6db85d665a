"""A DataFrame as a sheet."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from parity_pipeline.errors import InputError
from parity_pipeline.io.tables.base import Sheet
from parity_pipeline.io.tables.header import Column, date_column

_NUMBER_KINDS = frozenset("fiu")
_UNIFORM_OBJECTS = ("string", "floating", "integer", "mixed-integer-float")


class _Frame(Sheet):
    """The index's levels come first, and then the columns."""

    def __init__(self, frame: pd.DataFrame, path: str) -> None:
        self._frame = frame
        self._levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
        if isinstance(frame.index, pd.RangeIndex):
            self._levels = []
        types = [level.dtype for level in self._levels] + frame.dtypes.tolist()
        self._is_number = [one.kind in _NUMBER_KINDS for one in types]
        self._is_nullable = [not isinstance(one, np.dtype) for one in types]
        labels = [level.name for level in self._levels] + frame.columns.tolist()
        columns = [_column(index, label) for index, label in enumerate(labels)]
        date_index = self._date_index(columns, types)
        if date_index is None:
            raise InputError(f"{path}: has no date column or date index")
        if len(self._levels) == 2 and date_index < 2:
            other = 1 - date_index
            if not columns[other].name and not self._is_number[other]:  # as `stack` leaves it
                columns[other] = Column(other, "asset")
        numbers_the_rows = len(self._levels) == 1 and not columns[0].name and types[0].kind in "iu"
        others = [column for column in columns[int(numbers_the_rows) :] if column.index != date_index]
        super().__init__(path, others, date_index)

    def cells(self, indices: Sequence[int]) -> list[pa.Array]:
        first = len(self._levels)
        picked = [self._levels[index] if index < first else self._frame.iloc[:, index - first] for index in indices]
        return [_cells(values, self.path) for values in picked]

    def stored_numbers(self, indices: Sequence[int]) -> tuple[list[int], NDArray[np.float64]]:
        first = len(self._levels)
        numbers = [index for index in indices if index >= first and self._is_number[index]]
        found = [index for index in numbers if not self._is_nullable[index]]
        positions = [index - first for index in found]
        is_whole = positions == list(range(self._frame.shape[1]))  # then pandas need not copy
        return found, (self._frame if is_whole else self._frame.iloc[:, positions]).to_numpy(np.float64)

    def _date_index(self, columns: list[Column], types: list[Any]) -> int | None:
        # Beside an index that can hold the dates, numbers under a name such as TIME or INDEX are a ticker's.
        has_labels = not all(self._is_number[: len(self._levels)])
        names = ["" if has_labels and self._is_number[column.index] else column.name for column in columns]
        named = date_column(names) if names else None
        if named is not None or not self._levels:
            return named
        return next((level for level in range(len(self._levels)) if types[level].kind == "M"), 0)


def frame_sheet(frame: pd.DataFrame, path: str) -> Sheet:
    """The dates are a column or the index; the columns may have two levels, as yfinance's do."""
    return _Frame(frame, path)


def frame_digest(frame: pd.DataFrame) -> str:
    """A SHA-256 of labels and values, whatever their layout in memory."""
    types = frame.dtypes.tolist()
    is_double = np.array([one == np.float64 for one in types], np.bool_)
    is_object = np.array([one == np.object_ for one in types], np.bool_)
    digest = hashlib.sha256(repr((frame.columns.tolist(), is_double.tolist(), is_object.tolist())).encode())
    doubles = frame if is_double.all() else frame.iloc[:, is_double]
    digest.update(np.ascontiguousarray(doubles.to_numpy(np.float64).T).reshape(-1).data)
    # pandas cannot hash every object, such as a list. Each part's hashes cover the index.
    for part in (frame.iloc[:, ~is_double & ~is_object], frame.iloc[:, is_object].astype(str)):
        digest.update(pd.util.hash_pandas_object(part).to_numpy().tobytes())
    return digest.hexdigest()


def _column(index: int, label: object) -> Column:
    if not isinstance(label, tuple):
        return Column(index, _name(label))
    *outer, inner = [_name(part) for part in label if _name(part)] or [""]
    return Column(index, " ".join(outer), inner) if outer else Column(index, inner)


def _name(label: Any) -> str:
    return label.strip() if isinstance(label, str) else "" if pd.isna(label) is True else str(label).strip()


def _cells(values: Any, path: str) -> pa.Array:
    if isinstance(values.dtype, pd.PeriodDtype):
        periods = pd.PeriodIndex(values)
        values = periods.to_timestamp()
        if ((periods.end_time - values) >= pd.Timedelta(days=1)).any():
            raise InputError(
                f"{path}: the period {periods[0]} is longer than a day, so it is no date; give the day that is meant"
            )
    if values.dtype == np.object_ and infer_dtype(values) not in _UNIFORM_OBJECTS:
        return _as_text(values)  # Arrow would give all of them the first one's type and zone
    try:
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        return _as_text(values)
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
    return cells.cast(pa.string()) if pa.types.is_large_string(cells.type) else cells


def _as_text(values: Any) -> pa.Array:
    return pa.array([str(value) for value in values], pa.string(), mask=np.asarray(values.isna()))
