"""Which session a value belongs to. Sessions are known by their row in the prices."""

import datetime
from collections.abc import Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

Rows = npt.NDArray[np.intp]

FEWEST_DATES = 12
_DATES = (datetime.date, np.datetime64, pd.Period)


@dataclass(frozen=True)
class Layout:
    """The row of each element and, in a table with a line for each date and symbol, its symbol."""

    rows: Rows
    symbols: npt.NDArray[Any] | None = None


class Dating:
    """It remembers the dated tables that it met, to date arrays of the same length."""

    def __init__(self, prices: pd.DataFrame) -> None:
        self._sessions = prices.index.to_numpy("datetime64[D]")
        self._row_of_day = {day: row for row, day in enumerate(self._sessions.tolist())}
        self._symbols = set(prices.columns)
        self._by_length = {len(prices): Layout(np.arange(len(prices)))}
        self._last_index: tuple[object, Layout | None] = (None, None)
        self._numbered: tuple[pd.Index[Any], Layout] | None = None  # the last frame with its dates in a column

    def row_of(self, value: object) -> int | None:
        """For a date, or for a row of a table that holds one. A closed day counts for the session before."""
        if isinstance(value, tuple):
            return next((row for each in value[:3] if (row := self.row_of(each)) is not None), None)
        if isinstance(value, dict):
            return self.row_of(tuple(value.values()))
        if isinstance(value, pd.Series):
            return self.row_of(value.name) if isinstance(value.name, _DATES) else None
        if not isinstance(value, _DATES) or pd.isna(value):
            return None
        moment = value.end_time if isinstance(value, pd.Period) else pd.Timestamp(value)
        row = self._row_of_day.get(moment.date())
        return int(self._rows(pd.DatetimeIndex([moment]))[0]) if row is None else row

    def layout_of(self, value: object) -> Layout | None:
        if isinstance(value, pd.DataFrame) and value.index.dtype.kind == "i" and (layout := self._in_columns(value)):
            self._numbered = (value.index, layout)
            return self._remember(layout)
        if isinstance(value, pd.Series | pd.DataFrame):
            if value.index is not self._last_index[0]:
                self._last_index = (value.index, self._of_index(value.index))
            return self._last_index[1]
        if isinstance(value, pd.DatetimeIndex):
            return self._of_index(value)
        return self.of_length(len(value)) if isinstance(value, Sized) else None

    def of_length(self, length: int) -> Layout | None:
        """Differences and windows drop an array's first elements, so a shorter one is taken to end with the dates."""
        if length < FEWEST_DATES or (length == len(self._symbols) != len(self._sessions)):
            return None
        nearest = min((known for known in self._by_length if length <= known <= 2 * length), default=None)
        if nearest is None:
            return None
        layout = self._by_length[nearest]
        if nearest == length:
            return layout
        return Layout(layout.rows[-length:]) if layout.symbols is None else None

    def rows_of_positions(self, positions: Any, slack: int) -> Rows | None:
        """The rows that rising whole numbers stand for, by position, if they run through a table of dates."""
        if len(positions) < FEWEST_DATES or positions[0] < 0 or not (np.diff(positions) > 0).all():
            return None
        if isinstance(positions, range):
            layout = self.of_length(positions.stop + slack)
        else:
            fitting = [known for known in self._by_length if positions[-1] < known <= 2 * positions[-1]]
            layout = self._by_length[max(fitting)] if fitting else None
        if layout is None or layout.symbols is not None:
            return None
        # A counter that runs past the last row is the end of a slice, and so stands for the row before it.
        return np.append(layout.rows[0] - 1, layout.rows) if slack == -1 else layout.rows

    def _of_index(self, index: "pd.Index[Any]") -> Layout | None:
        if isinstance(index, pd.MultiIndex):
            return self._remember(self._among([index.get_level_values(level) for level in range(index.nlevels)]))
        if index.dtype.kind != "i":
            return self._remember(self._among([index]))
        if self._numbered and self._numbered[0].is_unique and len(index) * 2 >= len(self._numbered[0]):
            numbers, layout = self._numbered
            positions = numbers.get_indexer(index)
            if (positions >= 0).all():
                return Layout(layout.rows[positions], None if layout.symbols is None else layout.symbols[positions])
        return self.of_length(len(index))

    def _in_columns(self, frame: pd.DataFrame) -> Layout | None:
        return self._among([pd.Index(frame.iloc[:, at]) for at, kind in enumerate(frame.dtypes) if kind.kind in "MO"])

    def _among(self, levels: "list[pd.Index[Any]]") -> Layout | None:
        levels = [level for level in levels if len(level)]
        dates = next((level for level in levels if isinstance(level[0], _DATES)), None)
        if dates is None:
            return None
        rows = self._rows(dates.end_time if isinstance(dates, pd.PeriodIndex) else pd.DatetimeIndex(dates))
        if dates.is_unique:
            return Layout(rows)
        symbols = next((level for level in levels if isinstance(level[0], str) and level[0] in self._symbols), None)
        return None if symbols is None else Layout(rows, symbols.to_numpy(str))

    def _rows(self, dates: pd.DatetimeIndex) -> Rows:
        days = dates.tz_localize(None).to_numpy("datetime64[D]")
        return np.searchsorted(self._sessions, days, side="right") - 1

    def _remember(self, layout: Layout | None) -> Layout | None:
        if layout and len(layout.rows) != len(self._sessions):
            known = self._by_length.get(len(layout.rows))
            if known is None or layout.rows.max() >= known.rows.max():
                self._by_length[len(layout.rows)] = layout
        return layout
