"""A zipline-reloaded algorithm's targets: what it passes to `order_target_percent`, on that session."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import pandas as pd
from zipline import TradingAlgorithm, get_calendar
from zipline.errors import HistoryWindowStartsBeforeData
from zipline.finance import metrics
from zipline.finance.execution import MarketOrder
from zipline.finance.order import ORDER_STATUS
from zipline.finance.trading import SimulationParameters

from .ledger import Ledger, given
from .zipline_prices import ExactPortal


def record_targets(
    algorithm: Any, prices: pd.DataFrame, *, warm_up: int = 0, calendar: str = "XNYS", capital: float = 1_000_000
) -> pd.DataFrame:
    """Run the algorithm on daily bars of `prices`, with no bundle, and return the targets.

    `algorithm` is a module or object with `initialize`, and perhaps `handle_data` and `before_trading_start`.
    It starts after `warm_up` sessions, which `data.history` can look back on. Open, high and low are the close.

    Raises NotATargetError for an order that no target weight describes.
    """
    ledger = Ledger("zipline", accepted="`order_target_percent` at the market")
    if len(prices) <= warm_up:
        return ledger.table(prices)
    # With a year to spare, so that the last price is not taken for the end of a month.
    sessions = get_calendar(calendar, start=f"{prices.index[0].year - 1}", end=f"{prices.index[-1].year + 2}")
    portal = ExactPortal(prices, sessions)
    running = _RecordingAlgorithm(
        sim_params=SimulationParameters(prices.index[warm_up], prices.index[-1], sessions, capital_base=capital),
        data_portal=portal,
        get_pipeline_loader=portal.pipeline_loaders.__getitem__,
        metrics_set=metrics.load("none"),
        benchmark_returns=pd.Series(0.0, portal.closes.index),
        initialize=algorithm.initialize,
        handle_data=getattr(algorithm, "handle_data", None),
        before_trading_start=getattr(algorithm, "before_trading_start", None),
    )
    running.parity_recorder = recorder = _Recorder(running, ledger)
    try:
        running.run()
    except HistoryWindowStartsBeforeData as error:
        raise ValueError(f"`data.history` looks back before the first price: raise warm_up, now {warm_up}") from error
    return recorder.table(prices)


class _Recorder:
    def __init__(self, algorithm: TradingAlgorithm, ledger: Ledger) -> None:
        self.algorithm, self.ledger = algorithm, ledger
        self.placed: set[str] = set()
        self.delisted = 0

    def session(self, moment: pd.Timestamp) -> pd.Timestamp:
        return self.algorithm.trading_calendar.minute_to_session(moment)  # type: ignore[no-any-return]

    def order(
        self,
        method: str,
        place: Callable[..., Any],
        asset: Any,
        amount: float,
        limit_price: float | None = None,
        stop_price: float | None = None,
        style: Any = None,
    ) -> Any:
        place = functools.partial(place, asset, amount, limit_price=limit_price, stop_price=stop_price, style=style)
        if self.ledger.is_trading_to_target or not hasattr(asset, "symbol"):  # zipline refuses what is no asset
            return place()
        now = self.algorithm.get_datetime()
        day, order_name = self.session(now), f"`{method}` of {asset.symbol}"
        if method != "order_target_percent" and not (method.startswith("order_target") and amount == 0):
            self.ledger.refuse(day, order_name)
        if conditions := given(limit_price=limit_price, stop_price=stop_price):
            self.ledger.refuse(day, f"{order_name} with {conditions}")
        if style is not None and not isinstance(style, MarketOrder):
            self.ledger.refuse(day, f"{order_name} as a {type(style).__name__}")
        self.ledger.set_weight(day, asset.symbol, amount)
        is_second = any(order.created == now for order in self.algorithm.get_open_orders(asset))
        with self.ledger.trading_to_target():
            order_id = place()
        if order_id is None:
            self.delisted += bool(amount) and day > asset.end_date
        elif is_second:
            self.ledger.refuse(day, f"a second order for {asset.symbol} on one bar, which is added to the first,")
        self.placed.add(order_id)
        return order_id

    def table(self, prices: pd.DataFrame) -> pd.DataFrame:
        orders = self.algorithm.blotter.orders.values()
        for order in orders:
            if order.id not in self.placed:
                order_name = f"`batch_market_order` or `blotter.order` of {order.asset.symbol}"
                self.ledger.refuse(self.session(order.created), order_name)
        statuses = [order.status for order in orders]
        return self.ledger.table(
            prices,
            orders=len(statuses) + self.delisted,
            rejected=statuses.count(ORDER_STATUS.REJECTED) + self.delisted,
            cancelled=statuses.count(ORDER_STATUS.CANCELLED),
        )


class _RecordingAlgorithm(TradingAlgorithm):  # type: ignore[misc]
    """The functions of `zipline.api` call these methods, with these names for their arguments."""

    parity_recorder: _Recorder

    def order(self, asset: Any, amount: float, *more: Any, **options: Any) -> Any:
        return self.parity_recorder.order("order", super().order, asset, amount, *more, **options)

    def order_value(self, asset: Any, value: float, *more: Any, **options: Any) -> Any:
        return self.parity_recorder.order("order_value", super().order_value, asset, value, *more, **options)

    def order_percent(self, asset: Any, percent: float, *more: Any, **options: Any) -> Any:
        return self.parity_recorder.order("order_percent", super().order_percent, asset, percent, *more, **options)

    def order_target(self, asset: Any, target: float, *more: Any, **options: Any) -> Any:
        return self.parity_recorder.order("order_target", super().order_target, asset, target, *more, **options)

    def order_target_value(self, asset: Any, target: float, *more: Any, **options: Any) -> Any:
        return self.parity_recorder.order(
            "order_target_value", super().order_target_value, asset, target, *more, **options
        )

    def order_target_percent(self, asset: Any, target: float, *more: Any, **options: Any) -> Any:
        return self.parity_recorder.order(
            "order_target_percent", super().order_target_percent, asset, target, *more, **options
        )
