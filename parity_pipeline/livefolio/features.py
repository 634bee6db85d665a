"""Each distinct indicator, computed once for a whole fleet."""

from collections.abc import Mapping
from functools import cache, lru_cache

import numpy as np

from parity_pipeline import days
from parity_pipeline.calendars import Timeline
from parity_pipeline.errors import InputError
from parity_pipeline.livefolio.indicators import indicator, leveraged
from parity_pipeline.livefolio.terms import Feature
from parity_pipeline.prices.model import Closes, Prices

_CACHE_BYTES = 2**27


def cache_slots(length: int) -> int:
    """How many arrays of this length one cache may hold, so that no fleet outgrows memory."""
    return _CACHE_BYTES // (8 * max(length, 256))


class FeatureTable:
    """`values(feature)` has one value for each of the symbol's own bars. Delays are left to the engines."""

    def __init__(self, prices: Prices, known: Mapping[Feature, Closes] | None = None) -> None:
        self.prices = prices
        self._known = known or {}
        slots = cache_slots(max((len(bars.dates) for bars in prices.series.values()), default=0))
        self.values = lru_cache(slots)(self._values)
        self.closes = lru_cache(slots)(self._closes)

    def _values(self, feature: Feature) -> Closes:
        if feature in self._known:
            return self._known[feature]
        return indicator(feature, self.closes(feature.symbol, feature.leverage, feature.expense))

    def _closes(self, symbol: str, leverage: float | None, expense: float) -> Closes:
        bars = self.prices.series[symbol]
        if leverage is None:
            return bars.closes
        closes = leveraged(bars.closes, leverage, expense)
        sound = (closes > 0) & np.isfinite(closes)
        if not sound.all():
            series = Feature("price", symbol, 0, leverage, expense).series
            raise InputError(f"the leveraged close of {series} is not above 0 on {bars.dates[sound.argmin()]}")
        return closes


class DatedFeatures:
    """A feature table laid on a timeline that spans all its bars."""

    def __init__(self, features: FeatureTable, timeline: Timeline) -> None:
        self.features, self.timeline = features, timeline
        self.symbols = features.prices.series.keys()
        self.positions = cache(lambda symbol: timeline.dates.searchsorted(features.prices.series[symbol].dates))
        self.bars = cache(lambda symbol: days.from_positions(self.positions(symbol)))

    def first_value(self, feature: Feature) -> int | None:
        """The position of the bar on which a feature first has a value."""
        positions, warmup = self.positions(feature.symbol), feature.warmup
        return positions.item(warmup) if warmup < len(positions) else None
