"""A backtrader strategy's targets: what it passes to `order_target_percent`, on the bar on which it does so."""

from __future__ import annotations

import datetime
import functools
from collections.abc import Callable
from typing import Any

import backtrader
import pandas as pd
from backtrader import Order

from .ledger import VOLUME, Ledger, given

_CASH = 1_000_000
# Where backtrader's own daily feeds stamp a bar. A timer set for the session's end never fires on an earlier one.
_SESSION_END = pd.Timedelta("23:59:59.999990")


def record_targets(
    strategy: Any,
    prices: pd.DataFrame,
    *,
    cerebro: backtrader.Cerebro | None = None,
    **parameters: Any,
) -> pd.DataFrame:
    """Run the strategy class with its `parameters`, and return the targets.

    Each column of `prices` becomes a feed of that name, in that order, whose open, high and low are its close.
    `cerebro` is a new one with your own broker settings, and no feed or strategy.

    Raises NotATargetError for an order that no target weight describes.
    """
    if cerebro is None:
        # Bar by bar, since the other mode raises IndexError on a history shorter than an indicator's period.
        cerebro = backtrader.Cerebro(stdstats=False, runonce=False)
        cerebro.broker.setcash(_CASH)
    if cerebro.datas or cerebro.strats:
        raise ValueError(
            "`cerebro` must be a new one, with no feed or strategy: both sides have to see the same prices"
        )
    for symbol, column in prices.dropna(axis="columns", how="all").items():
        closes = column.set_axis(pd.DatetimeIndex(column.index) + _SESSION_END).dropna()
        bars = pd.DataFrame({"open": closes, "high": closes, "low": closes, "close": closes, "volume": VOLUME})
        cerebro.adddata(backtrader.feeds.PandasDirectData(dataname=bars, openinterest=-1), name=symbol)
    cerebro.addstrategy(_with_recorder(strategy), **parameters)
    cerebro.addanalyzer(_Statuses, _name="parity_statuses")
    (finished,) = cerebro.run()
    return finished.parity_recorder.table(prices, notified=finished.analyzers.parity_statuses.orders)  # type: ignore[no-any-return]


class _Statuses(backtrader.Analyzer):  # type: ignore[misc]
    """Every order in its last state, however it was placed."""

    def start(self) -> None:
        self.orders: dict[int, Order] = {}

    def notify_order(self, order: Order) -> None:
        self.orders[order.ref] = order

    def stop(self) -> None:
        for order in iter(self.strategy.broker.get_notification, None):  # those of the last bar
            self.notify_order(order)


class _Recorder:
    def __init__(self, strategy: backtrader.Strategy) -> None:
        self.strategy = strategy
        self.ledger = Ledger("backtrader", accepted="`order_target_percent` and `close` at the market")
        self.placed: set[int] = set()
        self.last_order: dict[str, Order] = {}

    def today(self) -> datetime.date:
        """The feeds' date. In a timer, the strategy's own is still the day before."""
        return max(feed.datetime.date(0) for feed in self.strategy.datas if len(feed))  # type: ignore[no-any-return]

    def order(self, method: str, data: Any, weight: float | None, place: Callable[[], Any], options: Any) -> Any:
        """Record `weight`, which is None if the order is for shares or money, and then place the order."""
        if self.ledger.is_trading_to_target:
            return place()
        asset = data if isinstance(data, str) else (self.strategy.data if data is None else data)._name
        day, order_name = self.today(), f"`{method}` of {asset}"
        if weight is None:
            self.ledger.refuse(day, order_name)
        if options.get("exectype") not in (None, Order.Market, Order.Close):
            self.ledger.refuse(day, f"{order_name} as a {Order.ExecTypes[options['exectype']]} order")
        if links := given(oco=options.get("oco"), parent=options.get("parent")):
            self.ledger.refuse(day, f"{order_name} with {links}")
        self.ledger.set_weight(day, asset, weight)
        with self.ledger.trading_to_target():
            order = place()
        if order is not None:
            earlier = self.last_order.get(asset)
            if earlier is not None and earlier.alive() and earlier.created.dt == order.created.dt:
                self.ledger.refuse(day, f"a second order for {asset} on one bar, which is added to the first,")
            self.last_order[asset] = order
            self.placed.add(order.ref)
        return order

    def table(self, prices: pd.DataFrame, notified: dict[int, Order]) -> pd.DataFrame:
        for reference, order in notified.items():
            if reference not in self.placed:
                day = backtrader.num2date(order.created.dt)
                self.ledger.refuse(day, f"`broker.{order.ordtypename().lower()}` of {order.data._name}")
        statuses = [order.status for order in notified.values()]
        return self.ledger.table(
            prices,
            orders=len(statuses),
            rejected=statuses.count(Order.Margin) + statuses.count(Order.Rejected),
            cancelled=statuses.count(Order.Canceled) + statuses.count(Order.Expired),
        )


class _RecordingStrategy(backtrader.Strategy):  # type: ignore[misc]
    @functools.cached_property
    def parity_recorder(self) -> _Recorder:
        return _Recorder(self)

    def order_target_percent(self, data: Any = None, target: float = 0.0, **options: Any) -> Any:
        place = functools.partial(super().order_target_percent, data, target, **options)
        return self.parity_recorder.order("order_target_percent", data, target, place, options)

    def order_target_size(self, data: Any = None, target: float = 0, **options: Any) -> Any:
        place = functools.partial(super().order_target_size, data, target, **options)
        return self.parity_recorder.order("order_target_size", data, None if target else 0.0, place, options)

    def order_target_value(self, data: Any = None, target: float = 0.0, price: Any = None, **options: Any) -> Any:
        place = functools.partial(super().order_target_value, data, target, price, **options)
        return self.parity_recorder.order("order_target_value", data, None if target else 0.0, place, options)

    def close(self, data: Any = None, size: float | None = None, **options: Any) -> Any:
        place = functools.partial(super().close, data, size, **options)
        if size is None:
            return self.parity_recorder.order("close", data, 0.0, place, options)
        return self.parity_recorder.order("close(size=...)", data, None, place, options)

    def buy(self, data: Any = None, *arguments: Any, **options: Any) -> Any:
        return self.parity_recorder.order(
            "buy", data, None, functools.partial(super().buy, data, *arguments, **options), {}
        )

    def sell(self, data: Any = None, *arguments: Any, **options: Any) -> Any:
        return self.parity_recorder.order(
            "sell", data, None, functools.partial(super().sell, data, *arguments, **options), {}
        )


@functools.cache  # backtrader keeps every strategy class for ever
def _with_recorder(strategy: Any) -> Any:
    """The recorder goes between the user's class and backtrader's, where it sees what backtrader is really asked."""
    return type(strategy)(strategy.__name__, (strategy, _RecordingStrategy), {"__module__": __name__})
