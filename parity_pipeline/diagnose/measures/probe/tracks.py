"""The values that one expression took, and those that are to replace them.

A track is one use of an expression: a helper called for two periods has two, and a loop over symbols one for each.
A track's lanes are a frame's columns or the symbols of a cross-section; a series or a number has the one lane "".
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from .dating import Layout

Floats = npt.NDArray[np.float64]
Lane = tuple[Floats, npt.NDArray[np.bool_]]  # for each row looked at: a value, and whether there is one (NaN is one)


class Track:
    def __init__(self, key: str, rows: range, replacements: dict[str, Lane]) -> None:
        self.key, self._rows, self._replacements = key, rows, replacements
        self._numbers: dict[int, float] = {}
        self._sections: list[tuple[int, tuple[str, ...], Floats]] = []
        self._columns: dict[str, Lane] = {}

    def number(self, row: int, value: float) -> float:
        at = row - self._rows.start
        if self._replacements and (lane := self._replacements.get("")) and lane[1][at]:
            value = type(value)(lane[0][at])
        self._numbers[at] = value
        return value

    def section(self, row: int, labels: tuple[str, ...], value: Any) -> Any:
        """`value` is a series or array with a number for each label, on one date."""
        at = row - self._rows.start
        numbers = np.array(value, dtype=float).ravel()
        if self._replacements:
            for position, label in enumerate(labels):
                if (lane := self._replacements.get(label)) and lane[1][at]:
                    numbers[position] = lane[0][at]
            value = _like(value, numbers.reshape(value.shape).copy())
        self._sections.append((at, labels, numbers))
        return value

    def table(self, layout: Layout, value: Any) -> Any:
        """`value` is a frame, series, array or list with a line for each row of `layout`."""
        if isinstance(value, pd.DataFrame):
            places = [at for at, kind in enumerate(value.dtypes.tolist()) if kind.kind == "f"]
            labels = [str(label) for label in value.columns[places].tolist()]
            floats = value if len(places) == value.shape[1] else value.iloc[:, places]
            numbers = floats.to_numpy(float, na_value=np.nan)
        else:
            numbers = np.asarray(value, dtype=float)
            labels = [f"#{at}" for at in range(numbers.shape[1])] if numbers.ndim == 2 else [""]
            numbers = numbers.reshape(len(numbers), -1)
        if self._replacements:
            numbers = numbers.copy()
        for suffix, lines in self._lines_by_symbol(layout):
            at = layout.rows[lines] - self._rows.start
            block = numbers[lines].T
            for column, label in enumerate(labels if self._replacements else ()):
                if lane := self._replacements.get(label + suffix):
                    np.copyto(block[column], lane[0][at], where=lane[1][at])
            if self._replacements:
                numbers[lines] = block.T
            values, is_dated = np.full((len(labels), len(self._rows)), np.nan), self._empty_lane()[1]
            values[:, at], is_dated[at] = block, True
            self._columns |= {label + suffix: (lane, is_dated) for label, lane in zip(labels, values, strict=True)}
        if not self._replacements:
            return value
        if isinstance(value, pd.DataFrame) and len(places) < value.shape[1]:
            value = value.copy()
            value.isetitem(places, numbers)
            return value
        return _like(value, numbers.reshape(np.shape(value)))

    def lanes(self) -> dict[str, Lane]:
        lanes = dict(self._columns)
        if self._numbers:
            values, is_dated = lanes[""] = self._empty_lane()
            values[list(self._numbers)], is_dated[list(self._numbers)] = list(self._numbers.values()), True
        alike: dict[tuple[str, ...], dict[int, Floats]] = {}
        for at, labels, numbers in self._sections:
            alike.setdefault(labels, {})[at] = numbers
        for labels, sections in alike.items():
            rows = np.array(list(sections))
            for label, numbers in zip(labels, np.array(list(sections.values())).T, strict=True):
                values, is_dated = lanes[label] = lanes.get(label) or self._empty_lane()
                values[rows], is_dated[rows] = numbers, True
        return lanes

    def _lines_by_symbol(self, layout: Layout) -> Iterator[tuple[str, npt.NDArray[np.intp]]]:
        lines = np.flatnonzero((layout.rows >= self._rows.start) & (layout.rows < self._rows.stop))
        if layout.symbols is None:
            yield "", lines
            return
        for symbol, own in pd.Series(lines).groupby(layout.symbols[lines]).indices.items():
            yield f"\t{symbol}", lines[own]

    def _empty_lane(self) -> Lane:
        return np.full(len(self._rows), np.nan), np.zeros(len(self._rows), dtype=bool)


def _like(value: Any, numbers: Floats) -> Any:
    if isinstance(value, pd.DataFrame):
        return pd.DataFrame(numbers, index=value.index, columns=value.columns)
    if isinstance(value, pd.Series):
        return pd.Series(numbers, index=value.index, name=value.name)
    if isinstance(value, list):
        return [
            None if old is None and np.isnan(new) else new for old, new in zip(value, numbers.tolist(), strict=True)
        ]
    return numbers
