"""Which price faults can touch a pair."""

from datetime import date

import numpy as np

from parity_pipeline.livefolio import terms
from parity_pipeline.livefolio.terms import Comparison
from parity_pipeline.livefolio.v04.schema import forks
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.prices.model import Fault, Prices


def touching(pair: Pair, prices: Prices, start: date, end: date) -> list[Fault]:
    """The refusals that can change this pair's targets from `start` to `end`."""
    horizons = read_horizons(pair, prices, start)
    found = [
        fault
        for symbol, horizon in horizons.items()
        for fault in prices.refusals.get(symbol, ())
        if fault.day is None or (fault.day <= end and (fault.day >= horizon or fault.kind not in ("gap", "move")))
    ]
    if pair.strategy:
        found += _lost_trading_days(pair.strategy.held - horizons.keys(), pair, prices, start, end)
    return found


def read_horizons(pair: Pair, prices: Prices, start: date) -> dict[str, date]:
    """For each symbol that the pair reads, the oldest date that still counts on `start`."""
    unbounded = {
        feature.symbol
        for comparison in _comparisons(pair)
        if _never_forgets(comparison)
        for feature in comparison.features
    }
    horizons: dict[str, date] = {}
    for feature in pair.features:
        horizon = date.min
        if feature.symbol in prices.series and feature.kind not in ("ema", "rsi") and feature.symbol not in unbounded:
            dates = prices.series[feature.symbol].dates
            oldest = int(dates.searchsorted(np.datetime64(start))) - feature.warmup
            horizon = min(start, dates[min(oldest, len(dates) - 1)].item()) if oldest >= 0 else date.min
        horizons[feature.symbol] = min(horizon, horizons.get(feature.symbol, date.max))
    return horizons


def _comparisons(pair: Pair) -> list[Comparison]:
    signals = [signal for rule in pair.strategy.rules for signal in rule.signals] if pair.strategy else []
    return signals + ([fork.comparison for fork in forks(pair.spec.root)] if pair.spec else [])


def _never_forgets(comparison: Comparison) -> bool:
    """A band remembers. A leveraged level keeps every old move, which cancels only against the same series."""
    features = comparison.features
    if comparison.band:
        return True
    same_series = len(features) == 2 and features[0].series == features[1].series
    return not same_series and any(one.leverage is not None and one.kind in terms.LEVELS for one in features)


def _lost_trading_days(held_only: frozenset[str], pair: Pair, prices: Prices, start: date, end: date) -> list[Fault]:
    """A symbol that is only held counts through v0.3's trading days: those on which any of its symbols has a bar."""
    assert pair.strategy
    named = pair.strategy.held | {feature.symbol for feature in pair.strategy.features}
    own = sorted(named & prices.series.keys()) or list(prices.series)

    def is_lost(day: date) -> bool:
        return start <= day <= end and not any(np.datetime64(day) in prices.series[symbol].dates for symbol in own)

    return [
        fault
        for symbol in (sorted(held_only) if named & prices.series.keys() else own)
        for fault in prices.refusals.get(symbol, ())
        if fault.kind == "twice" or (fault.kind in ("gap", "close") and fault.day and is_lost(fault.day))
    ]
