"""What an engine runs on: prices on a calendar's sessions, and a range of dates."""

from collections.abc import Callable
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from msgspec import Struct

from parity_pipeline.calendars import Calendar, Timeline
from parity_pipeline.days import Days
from parity_pipeline.prices.model import Bars, Manifest, Prices

T = TypeVar("T")


class DateRange(Struct, frozen=True, kw_only=True):
    start: date
    end: date
    sessions: Days
    priced: Days  # `sessions`, up to the last price if a side runs on prices
    is_start_given: bool  # by the user, as against taken from the data
    is_end_given: bool


class OtherCloses(Struct, frozen=True):
    """The same files' raw closes where adjusted ones are used, or the other way round."""

    kind: str
    prices: Prices


class Market:
    """Prices on a timeline that spans them all. Two recordings may have a market with no prices in it."""

    def __init__(self, prices: Prices, timeline: Timeline, other_closes: OtherCloses | None = None) -> None:
        self.prices, self.timeline = prices, timeline
        self.other_closes = other_closes
        self._shared: dict[Callable[[Market], Any], Any] = {}

    def __reduce__(self) -> tuple[type["Market"], tuple[Prices, Timeline, OtherCloses | None]]:
        """A worker gets the inputs and fills its own caches."""
        return Market, (self.prices, self.timeline, self.other_closes)

    @property
    def calendar(self) -> Calendar:
        return self.prices.calendar

    def shared(self, make: Callable[["Market"], T]) -> T:
        """`make(self)`, made once for all the pairs on this market."""
        try:
            return self._shared[make]  # type: ignore[no-any-return]
        except KeyError:
            made = self._shared[make] = make(self)
            return made

    @cached_property
    def with_other_closes(self) -> "Market | None":
        return Market(self.other_closes.prices, self.timeline) if self.other_closes else None

    def closes(self, symbols: tuple[str, ...], end: date) -> pd.DataFrame:
        """A row for each session from these symbols' first bar to their last or `end`; NaN where one has no bar."""
        series = [self.prices.series[symbol] for symbol in symbols]
        dates = self.timeline.dates
        last = min(max(bars.dates[-1] for bars in series), np.datetime64(end))
        dates = dates[(dates >= min(bars.dates[0] for bars in series)) & (dates <= last)]
        table = np.full((len(series), len(dates)), np.nan)
        for column, bars in zip(table, series, strict=True):
            count = bars.dates.searchsorted(last, "right")
            column[dates.view(np.int64).searchsorted(bars.dates[:count].view(np.int64))] = bars.closes[:count]
        index = pd.DatetimeIndex(dates.astype("datetime64[ns]"), name="date")
        return pd.DataFrame(table.T, index, list(symbols), copy=False)

    def with_closes(self, closes: pd.DataFrame) -> "Market":
        """The same sessions with other prices, given in the form that `closes` returns."""
        return Market(prices_from_closes(closes, self.calendar), self.timeline)


def prices_from_closes(closes: pd.DataFrame, calendar: Calendar) -> Prices:
    """For prices that we made ourselves, and so need no validation."""
    dates = closes.index.to_numpy().astype("datetime64[D]")
    series = {}
    for symbol, column in zip(closes.columns, closes.to_numpy(np.float64).T, strict=True):
        if (has_bar := ~np.isnan(column)).any():
            series[str(symbol)] = Bars(dates[has_bar], column[has_bar])
    return Prices(series, Manifest(), calendar)
