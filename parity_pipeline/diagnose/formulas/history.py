"""One symbol's closes up to a date, from which each formula is worked out for many periods at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import numpy.typing as npt
import pandas as pd

Floats = npt.NDArray[np.float64]
Whole = npt.NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class History:
    closes: Floats  # oldest first, without the sessions on which the symbol has no bar
    days: npt.NDArray[np.datetime64]
    periods: Whole

    @cached_property
    def changes(self) -> Floats:
        return np.diff(self.closes)

    @cached_property
    def simple_returns(self) -> Floats:
        return self.changes / self.closes[:-1]

    @cached_property
    def log_returns(self) -> Floats:
        return np.log1p(self.simple_returns)

    @cached_property
    def month_ends(self) -> Floats:
        """The last close of each month, the current one included."""
        months = self.days.astype("datetime64[M]")
        return np.compress(np.append(months[1:] != months[:-1], True), self.closes)

    @cached_property
    def week_ends(self) -> Floats:
        """The last close of each week from Monday to Sunday, the current one included."""
        weeks = (self.days + np.timedelta64(3, "D")).astype("datetime64[W]")  # NumPy's weeks begin on Thursday
        return np.compress(np.append(weeks[1:] != weeks[:-1], True), self.closes)

    @cached_property
    def monthly_returns(self) -> Floats:
        return np.diff(self.month_ends) / self.month_ends[:-1]

    @cached_property
    def bars_in_days(self) -> Whole:
        """How many bars the last so many calendar days hold, which is also how far back the bar before them is."""
        return self._bars_after(self.days[-1] - self.periods.astype("timedelta64[D]"))

    @cached_property
    def bars_in_months(self) -> Whole:
        months = self.days[-1].astype("datetime64[M]") - self.periods.astype("timedelta64[M]")
        same_day = months.astype("datetime64[D]") + np.timedelta64(pd.Timestamp(self.days[-1]).day - 1, "D")
        last_day = (months + np.timedelta64(1, "M")).astype("datetime64[D]") - np.timedelta64(1, "D")
        return self._bars_after(np.minimum(same_day, last_day))

    def _bars_after(self, days: npt.NDArray[np.datetime64]) -> Whole:
        return len(self.days) - np.searchsorted(self.days, days, side="right")


def earlier(values: Floats, bars: Whole) -> Floats:
    return np.where(bars < len(values), values[np.maximum(len(values) - 1 - bars, 0)], np.nan)


def over_last(reduce: np.ufunc, values: Floats, bars: Whole) -> Floats:
    """The sum, high or low of the last so many values, or of as many as there are."""
    if not len(values):
        return np.full(len(bars), np.nan)
    running: Floats = reduce.accumulate(values[::-1][: bars.max()])
    return np.asarray(running[np.minimum(bars, len(values)) - 1])


def mean(values: Floats, bars: Whole) -> Floats:
    count: Whole = np.minimum(bars, len(values))
    return np.asarray(over_last(np.add, values, bars) / count)


def variance(values: Floats, bars: Whole, *, is_sample: bool) -> Floats:
    centred = values[-bars.max() :] - values[-1:]  # so that large closes lose no digits
    count: Whole = np.minimum(bars, len(values))
    return (mean(centred**2, bars) - mean(centred, bars) ** 2) * count / (count - is_sample)


def weighted_mean(values: Floats, bars: Whole) -> Floats:
    recent = values[-bars.max() :]
    ages = np.arange(len(recent))[::-1]
    total = bars * over_last(np.add, recent, bars) - over_last(np.add, recent * ages, bars)
    return total / (bars * (bars + 1) / 2)
