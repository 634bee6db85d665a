"""Finding the family, symbol, period, shift and factor that give a series."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from parity_pipeline.diagnose.formulas.catalogue import FAMILIES
from parity_pipeline.diagnose.formulas.formula import Formula
from parity_pipeline.diagnose.formulas.history import Floats, History, Whole

_USUAL_PERIODS = (1, 2, 3, 5, 6, 10, 12, 14, 20, 21, 50, 63, 100, 126, 200, 252)
_MOST_PERIODS = 64
_SHIFTS = (0, 1, 2, -1)
_SKIPPED_MONTHS = (21, 20, 22, 5)  # momentum often leaves out the latest month or week
_FEWEST_VALUES = 4
_CHECKED_DATES = 10
_MOST_CHECKED_DATES = 1500
_PRECISION = 1e-7


class Recogniser:
    """`numbers` are the whole numbers in the users' code: periods are sought among them, give or take one."""

    def __init__(self, prices: pd.DataFrame, numbers: Iterable[int]) -> None:
        self._prices, self._days = prices, prices.index.to_numpy("datetime64[D]")
        given = sorted(numbers)
        nearby = [number + step for number in given for step in (-1, 1)]
        derived = [number - 21 for number in given] + [21 * number for number in given if number <= 12]
        periods = [period for period in dict.fromkeys([*given, *nearby, *_USUAL_PERIODS, *derived]) if period > 0]
        self._periods = np.array(periods[:_MOST_PERIODS] + [1] * (1 not in periods[:_MOST_PERIODS]))
        self._skips = [skip for skip in _SKIPPED_MONTHS if {skip, skip + 1} & set(given)]
        self._bars: dict[str, tuple[Floats, Whole]] = {}
        self._tables: dict[tuple[str, int], Floats] = {}

    def recognise(self, rows: Whole, values: Floats, symbols: Sequence[str]) -> Formula | None:
        """The formula of one of `symbols` that has `values` on those rows of the prices."""
        is_telling = np.isfinite(values) & (values != 0)
        if len(np.unique(values[is_telling])) < _FEWEST_VALUES:
            return None
        last = np.flatnonzero(is_telling)[-1]
        other = np.flatnonzero(is_telling & (values != values[last]))[-1]
        with np.errstate(all="ignore"):
            for shift in (*_SHIFTS, *self._skips):
                for symbol in symbols:
                    factors = values[last] / self._table(symbol, rows[last] - shift, shift)
                    expected = factors * self._table(symbol, rows[other] - shift, shift)
                    families, periods = np.nonzero(np.abs(expected - values[other]) <= _PRECISION * abs(values[other]))
                    candidates = [
                        Formula(FAMILIES[family], symbol, int(self._periods[at]), shift, float(factors[family, at]))
                        for at, family in sorted(zip(periods, families, strict=True))
                    ]
                    if formula := self._confirm(candidates, rows[np.isfinite(values)], values[np.isfinite(values)]):
                        return formula
        return None

    def _confirm(self, candidates: list[Formula], rows: Whole, values: Floats) -> Formula | None:
        """The plainest candidate that holds on more dates. Early ones tell seeds apart; highs and lows need many."""
        candidates.sort(key=lambda each: (each.family.kind != "close", not each.has_usual_factor))
        has_begun = np.logical_or.accumulate(values != values[0])  # a warm-up may be filled with zeros
        first = max(int(np.argmax(has_begun)) - (values[0] != 0 and values[0] != values[1]), 0)
        size = float(np.abs(values).mean())
        for formula in candidates:
            count = _MOST_CHECKED_DATES if formula.family.kind in ("high", "low", "drawdown") else _CHECKED_DATES
            checked = np.unique(np.geomspace(1, len(rows) - first, _CHECKED_DATES).astype(int)) + first - 1
            moves = first + np.flatnonzero(np.diff(values[first:], prepend=np.nan))
            checked = np.append(checked, moves[:: max(len(moves) // count, 1)])
            if all(abs(self._value(formula, rows[at]) - values[at]) <= _PRECISION * size for at in checked):
                return formula if "{n}" in formula.family.words else replace(formula, period=0)
        return None

    def _value(self, formula: Formula, row: int) -> float:
        history = self._history(formula.symbol, row - formula.shift, np.array([formula.period]))
        return math.nan if history is None else formula.factor * formula.family.value(history)[0]

    def _table(self, symbol: str, row: int, shift: int) -> Floats:
        """What each family gives for each period."""
        kinds = ("momentum",) if shift in _SKIPPED_MONTHS else None
        key = (f"{symbol} {kinds}", row)
        if key not in self._tables:
            table = self._tables[key] = np.full((len(FAMILIES), len(self._periods)), np.nan)
            if history := self._history(symbol, row, self._periods):
                for at, family in enumerate(FAMILIES):
                    if kinds is None or family.kind in kinds:
                        table[at] = family.value(history)
        return self._tables[key]

    def _history(self, symbol: str, row: int, periods: Whole) -> History | None:
        if symbol not in self._bars:
            closes = self._prices[symbol].to_numpy(float)
            self._bars[symbol] = closes[np.isfinite(closes)], np.flatnonzero(np.isfinite(closes))
        closes, rows = self._bars[symbol]
        count = int(np.searchsorted(rows, row, side="right"))
        return History(closes[:count], self._days[rows[:count]], periods) if count else None
