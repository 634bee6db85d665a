"""What a difference means to an owner: what each side would have returned, and what switching would trade."""

import math
from functools import lru_cache

import numpy as np
from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.assets import is_interest_rate, parse_asset
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.weights import differing_assets
from parity_pipeline.days import Days
from parity_pipeline.engines.market import Market
from parity_pipeline.targets import Targets, Weights

SESSIONS_A_YEAR = 252


class Impact(Struct, frozen=True, gc=False):
    """As fractions. Cash earns nothing, and trading costs nothing."""

    annual_return_old: float
    annual_return_new: float


class Returns(Struct, frozen=True, gc=False):
    """Some assets' returns from the session before, on a timeline."""

    table: Weights  # a row for each session and a column for each asset; 0 where it is not known
    known: list[Days]  # for each asset


def asset_returns(market: Market, assets: tuple[str, ...]) -> Returns:
    return market.shared(_ReturnTables).of_assets(assets)


def impact_of(sides: Sides, window: Days) -> Impact | None:
    """None unless there are sound prices for all that either side holds in the window."""
    if window.bit_count() < 2:
        return None
    old = _annual_return(sides.old, sides.market, window)
    new = None if old is None else _annual_return(sides.new, sides.market, window)
    return None if old is None or new is None else Impact(old, new)


def cutover_of(sides: Sides, window: Days) -> dict[str, float]:
    """The new weight less the old, for each asset that differs on the window's last date."""
    if not window:
        return {}
    old, new = sides.old.on(days.last(window)), sides.new.on(days.last(window))
    before, after = dict(old), dict(new)
    return {asset: after.get(asset, 0) - before.get(asset, 0) for asset in differing_assets(old, new, sides.tolerance)}


@np.errstate(over="ignore", invalid="ignore")
def _annual_return(side: Targets, market: Market, window: Days) -> float | None:
    """A session's return is the previous session's target times the assets' returns."""
    first, last = days.first(window), days.last(window)
    returns = asset_returns(market, side.allocations.assets)
    weights = side.allocations.weights.T.take(side.holdings.rows[first:last], axis=1)
    earning = window ^ 1 << first
    for asset, known in enumerate(returns.known):
        if earning & ~known and weights[asset, days.positions(earning & ~known) - first - 1].any():
            return None
    weights *= returns.table.T[:, first + 1 : last + 1]
    growth = np.add.reduce(weights, axis=0, initial=1.0)
    if np.count_nonzero(growth <= 0):
        return -1.0  # all was lost
    annual = float(np.multiply.reduce(growth) ** (SESSIONS_A_YEAR / (last - first)) - 1)
    return annual if math.isfinite(annual) else None


class _ReturnTables:
    def __init__(self, market: Market) -> None:
        self._market = market
        self._of_asset = lru_cache(1024)(self._compute_column)
        self.of_assets = lru_cache(256)(self._compute_table)

    def _compute_table(self, assets: tuple[str, ...]) -> Returns:
        columns = [self._of_asset(asset) for asset in assets]
        table = np.array([returns for returns, _ in columns]).reshape(len(assets), len(self._market.timeline))
        return Returns(table.T, [known for _, known in columns])

    def _compute_column(self, asset: str) -> tuple[Weights, Days]:
        prices, timeline = self._market.prices, self._market.timeline
        returns = np.zeros(len(timeline))
        symbol, leverage = parse_asset(asset) or (asset, 1.0)
        bars = prices.series.get(symbol)
        faults = prices.refusals.get(symbol, ())
        if bars is None or is_interest_rate(symbol) or any(fault.day is None for fault in faults):
            return returns, 0
        on_timeline = np.isin(bars.dates.view(np.int64), timeline.dates.view(np.int64), kind="table")
        positions, closes = timeline.dates.searchsorted(bars.dates[on_timeline]), bars.closes[on_timeline]
        if len(positions) < 2:
            return returns, 0
        returns[positions[1:]] = leverage * (closes[1:] - closes[:-1]) / closes[:-1]
        refused = timeline.days_of(np.array([fault.day for fault in faults], "datetime64[D]")) if faults else 0
        return returns, days.span(positions.item(0) + 1, positions.item(-1)) & ~refused
