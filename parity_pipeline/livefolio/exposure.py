"""Which price faults can touch a strategy."""

from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np

from parity_pipeline.livefolio import terms
from parity_pipeline.livefolio.terms import Comparison, Feature
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.prices.model import Fault, Prices


def faults_in_reach(horizons: dict[str, date], prices: Prices, end: date) -> list[Fault]:
    """The refusals in the symbols that are read, less the gaps and moves that are older than their horizon."""
    return [
        fault
        for symbol, horizon in horizons.items()
        for fault in prices.refusals.get(symbol, ())
        if fault.day is None or (fault.day <= end and (fault.day >= horizon or fault.kind not in ("gap", "move")))
    ]


def read_horizons(
    features: Sequence[Feature], comparisons: Iterable[Comparison], prices: Prices, start: date
) -> dict[str, date]:
    """For each symbol that is read, the oldest date that still counts on `start`."""
    unbounded = {
        feature.symbol for comparison in comparisons if _never_forgets(comparison) for feature in comparison.features
    }
    horizons: dict[str, date] = {}
    for feature in features:
        horizon = date.min
        if feature.symbol in prices.series and feature.kind not in ("ema", "rsi") and feature.symbol not in unbounded:
            dates = prices.series[feature.symbol].dates
            oldest = int(dates.searchsorted(np.datetime64(start))) - feature.warmup
            horizon = min(start, dates[min(oldest, len(dates) - 1)].item()) if oldest >= 0 else date.min
        horizons[feature.symbol] = min(horizon, horizons.get(feature.symbol, date.max))
    return horizons


def _never_forgets(comparison: Comparison) -> bool:
    """A band remembers. A leveraged level keeps every old move, which cancels only against the same series."""
    features = comparison.features
    if comparison.band:
        return True
    same_series = len(features) == 2 and features[0].series == features[1].series
    return not same_series and any(one.leverage is not None and one.kind in terms.LEVELS for one in features)


def lost_trading_days(strategy: Strategy, prices: Prices, start: date, end: date) -> list[Fault]:
    """A symbol that is only held counts through v0.3's trading days: those on which any of its symbols has a bar."""
    read = {feature.symbol for feature in strategy.features}
    named, held_only = strategy.held | read, strategy.held - read
    own = sorted(named & prices.series.keys()) or list(prices.series)

    def is_lost(day: date) -> bool:
        return start <= day <= end and not any(np.datetime64(day) in prices.series[symbol].dates for symbol in own)

    return [
        fault
        for symbol in (sorted(held_only) if named & prices.series.keys() else own)
        for fault in prices.refusals.get(symbol, ())
        if fault.kind == "twice" or (fault.kind in ("gap", "close") and fault.day and is_lost(fault.day))
    ]
