"""Each distinct indicator, computed once for a whole fleet."""

from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import compress

import numpy as np

from parity_pipeline import days
from parity_pipeline.assets import is_interest_rate, number
from parity_pipeline.calendars import Timeline
from parity_pipeline.errors import InputError
from parity_pipeline.livefolio.indicators import indicator, leveraged
from parity_pipeline.livefolio.terms import Feature
from parity_pipeline.prices.model import Closes, Fault, Prices

_CACHE_BYTES = 2**27


def cache_slots(length: int) -> int:
    """How many arrays of this length one cache may hold, so that no fleet outgrows memory."""
    return _CACHE_BYTES // (8 * max(length, 256))


class FeatureTable:
    """`values(feature)` has one value for each of the symbol's own bars. Delays are left to the engines."""

    def __init__(self, prices: Prices) -> None:
        self.prices = prices
        self._known: Mapping[Feature, Closes] = {}
        slots = cache_slots(max((len(bars.dates) for bars in prices.series.values()), default=0))
        self.values = lru_cache(slots)(self._values)
        self.closes = lru_cache(slots)(self._closes)
        self._refusals: dict[Feature, str | None] = {}

    def adopt(self, known: Mapping[Feature, Closes]) -> None:
        """Take values that were already worked out from the same prices."""
        self._known = known

    def require(self, feature: Feature) -> None:
        """Raise InputError unless the prices suit `feature`, whose symbol they must have."""
        if feature.leverage is None and not is_interest_rate(feature.symbol):
            return
        if feature not in self._refusals:
            self._refusals[feature] = self._refusal(feature)
        if refusal := self._refusals[feature]:
            raise InputError(refusal)

    def _refusal(self, feature: Feature) -> str | None:
        try:
            if is_interest_rate(feature.symbol):
                self._require_of_rate(feature)
            self.closes(feature.symbol, feature.leverage, feature.expense)
        except InputError as error:
            return str(error)
        return None

    def _require_of_rate(self, feature: Feature) -> None:
        bars = self.prices.series[feature.symbol]
        if feature.divides and (unfit := bars.closes <= 0).any():
            first = unfit.argmax()
            advice = '; for its change in points, write "mode": "abs"' if feature.kind == "return" else ""
            raise InputError(
                f"{feature} divides by {feature.symbol}, which is {number(bars.closes[first])} "
                f"on {bars.dates[first]}{advice}"
            )
        if (feature.period or feature.delay) and (closed_days := self._rows_on_closed_days(feature.symbol)):
            raise InputError(
                f"{closed_days[0].path}: {feature.symbol} has a row on a day when XNYS was closed. "
                f"v0.4 counts such a row in {feature} and a live v0.3 does not, so it is not dropped unasked. "
                "To drop it, add these dates to parity.toml:\n  [accept]\n"
                f"  {feature.symbol} = [{', '.join(str(fault.day) for fault in closed_days)}]"
            )

    def _rows_on_closed_days(self, symbol: str) -> list[Fault]:
        faults = self.prices.manifest.faults
        dropped = [fault for fault in faults if fault.kind == "dropped" and fault.symbol == symbol]
        is_open = self.prices.calendar.is_session(np.array([fault.day for fault in dropped], "datetime64[D]"))
        return list(compress(dropped, ~is_open))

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
