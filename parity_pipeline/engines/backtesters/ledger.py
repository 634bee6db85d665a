"""The targets that a strategy asks for, order by order, whichever backtester runs it."""

from __future__ import annotations

import datetime
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn

import pandas as pd

VOLUME = 1e12  # the prices have none, and this much never limits a fill


class NotATargetError(Exception):
    """The strategy placed an order that no target weight describes."""


class Ledger:
    def __init__(self, backtester: str, accepted: str) -> None:
        self._backtester = backtester
        self._accepted = accepted
        self._targets: dict[pd.Timestamp, dict[str, float]] = {}
        self._current: dict[str, float] = {}
        self._refusal: NotATargetError | None = None
        self.is_trading_to_target = False

    def set_weight(self, day: datetime.date, asset: str, weight: float) -> None:
        """The other assets keep their targets."""
        self.set_weights(day, {**self._current, asset: weight})

    def set_weights(self, day: datetime.date, weights: Mapping[str, float]) -> None:
        for asset, weight in weights.items():
            if not math.isfinite(weight):
                self.refuse(day, f"a target of {weight} for {asset}")
        self._current = self._targets[pd.Timestamp(day)] = {asset: float(weight) for asset, weight in weights.items()}

    @contextmanager
    def trading_to_target(self) -> Iterator[None]:
        """While the backtester turns a recorded target into orders for shares."""
        before, self.is_trading_to_target = self.is_trading_to_target, True
        try:
            yield
        finally:
            self.is_trading_to_target = before

    def refuse(self, day: datetime.date, order: str) -> NoReturn:
        error = NotATargetError(
            f"on {day:%Y-%m-%d}, {order} is not a target weight. "
            f"From {self._backtester}, only {self._accepted} can be compared."
        )
        self._refusal = self._refusal or error
        raise error

    def table(self, prices: pd.DataFrame, *, orders: int = 0, rejected: int = 0, cancelled: int = 0) -> pd.DataFrame:
        """A row for each session from the first target on, and a `rebalance` column for the days that set one."""
        if self._refusal:  # the strategy caught it
            raise self._refusal
        asked = pd.DataFrame(list(self._targets.values()), index=pd.DatetimeIndex(list(self._targets)), dtype=float)
        assets = prices.columns.union(asked.columns, sort=False)
        sessions = prices.index[prices.index >= asked.index[0]] if self._targets else prices.index
        table = asked.reindex(columns=assets).fillna(0.0).reindex(sessions, method="ffill", fill_value=0.0)
        table["rebalance"] = sessions.isin(asked.index)
        notes = [f"These are the targets that the strategy gave {self._backtester}. Holdings were not compared."]
        if rejected:
            notes.append(f"{self._backtester} rejected {rejected:,} of {orders:,} orders, so it did not hold them all.")
        if cancelled:
            notes.append(f"{cancelled:,} of {orders:,} orders were cancelled or expired. Their targets still count.")
        table.attrs["notes"] = notes
        return table


def given(**options: Any) -> str:
    """Those that have a value, as in `limit_price and stop_price`."""
    return " and ".join(name for name, value in options.items() if value is not None)
