"""A recognised formula: how it is told, and how its units relate to another's."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from parity_pipeline.diagnose.formulas.catalogue import FORMS, Family
from parity_pipeline.diagnose.formulas.history import Floats

_UNITS = {1: "", 100: "in percent", -1: "negated", -100: "negated, in percent", 0.01: "as a fraction of 1"}
_YEARS = (252, 365, 12, 52, 250, 260, 360, 365.25, 251, 253, 255, 256, 261)  # in bars


@dataclass(frozen=True)
class Formula:
    family: Family
    symbol: str
    period: int
    shift: int  # bars by which it lags
    factor: float

    @property
    def words(self) -> str:
        words = self.family.words.format(n=self.period, symbol=self.symbol)
        notes = [words.replace(" 1 bars", " 1 bar").replace(" 1 months", " 1 month")]
        notes.append(f"times {self.factor:.6g}" if self._usual_factor is None else self._usual_factor)
        if self.shift:
            bars = "1 bar" if abs(self.shift) == 1 else f"{abs(self.shift)} bars"
            notes.append(f"shifted: as of {bars} {'earlier' if self.shift > 0 else 'later'}")
        return ", ".join(filter(None, notes))

    @property
    def is_building_block(self) -> bool:
        """Closes and daily moves, from which measures are made."""
        is_daily_move = self.family.kind == "momentum" and self.period == 1 and "month" not in self.family.words
        return is_daily_move or self.family.kind == "close"

    @property
    def has_usual_factor(self) -> bool:
        return self._usual_factor is not None

    def differs_only_in_units(self, other: "Formula") -> bool:
        """As a return does from a ratio or a percentage. Two lengths of a year are more than that."""
        years = {self._year, other._year} - {None}
        return self._core == other._core and self.has_usual_factor and other.has_usual_factor and len(years) < 2

    def differs_only_in_shift(self, other: "Formula") -> bool:
        return self.shift != other.shift and replace(self, shift=other.shift).differs_only_in_units(other)

    def in_units_of(self, other: "Formula", values: Floats, closes: Floats) -> Floats:
        """This formula's `values` as `other` would give them, unless the units are all that differs."""
        is_comparable = self.family.kind == other.family.kind and self.has_usual_factor and other.has_usual_factor
        if not is_comparable or self._core == other._core:
            return values
        with np.errstate(all="ignore"):
            plain = FORMS[self.family.form].to_plain(values / self.factor, closes)
            return FORMS[other.family.form].from_plain(plain, closes) * other.factor

    @property
    def _core(self) -> object:
        return self.family.core or self.family.words, self.symbol, self.period, self.shift

    @cached_property
    def _year(self) -> float | None:
        if self.family.kind != "deviation":
            return None
        power = 1 if self.family.form == "square" else 2
        factors = (self.factor, self.factor / 100)
        return next((year for year in _YEARS for factor in factors if _same(factor**power, year)), None)

    @cached_property
    def _usual_factor(self) -> str | None:
        for factor, words in _UNITS.items():
            if _same(self.factor, factor):
                return words
        if self._year and self.family.form == "square":
            return f"annualised by {self._year}"
        if self._year:
            return f"annualised by the square root of {self._year}" + (", in percent" if self.factor > 100 else "")
        if self.family.kind in ("average", "momentum") and _same(self.factor, self.period):
            return f"times {self.period} (a sum)"
        return None


def _same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-6)
