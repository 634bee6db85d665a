"""A bt strategy's targets: `temp["weights"]` as `Rebalance` finds them. Its `security_weights` drift with prices."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bt
import pandas as pd

from .ledger import Ledger


def record_targets(strategy: bt.Strategy, prices: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Run `bt.Backtest(strategy, prices, **options)`, and return the targets. `strategy` is left as it was.

    Raises NotATargetError for a trade that no target weight describes.
    """
    backtest = bt.Backtest(strategy, prices, **options)
    running = backtest.strategy  # bt's own copy
    if running.fixed_income:
        raise ValueError(f"{running.name} is a fixed-income strategy: its weights are of a notional, not of its value")
    for child in running.children.values():
        if isinstance(child, bt.core.StrategyBase):
            raise ValueError(f"{running.name} holds the strategy {child.name}: record each strategy on its own")
    running.__class__ = _with_recorder(running.__class__, _RecordingStrategy)
    running.parity_ledger = ledger = Ledger("bt", accepted="`Rebalance`, `rebalance`, `close` and `flatten`")
    running.parity_positions = {}
    for algo in _algos(running.stack, seen=set()):
        if isinstance(algo, bt.algos.Rebalance):
            algo.__class__ = _with_recorder(algo.__class__, _RecordingRebalance)
    backtest.run()
    table = ledger.table(prices)
    if running.bankrupt:
        table.attrs["notes"].append("The strategy went bankrupt in bt, which then sold all and stopped running it.")
    return table


class _RecordingStrategy(bt.Strategy):  # type: ignore[misc]
    parity_ledger: Ledger
    parity_positions: dict[str, float]

    def run(self) -> None:
        self.refuse_other_trades()
        super().run()
        self.refuse_other_trades()

    def rebalance(self, weight: float, child: str, base: float = math.nan, update: bool = True) -> None:
        if not self.parity_ledger.is_trading_to_target:
            if not math.isnan(base) and not math.isclose(base, self.value):
                self.parity_ledger.refuse(self.now, f"`rebalance` of {child} with a `base` of its own")
            self.parity_ledger.set_weight(self.now, child, weight)
        with self.trading_to_target():
            super().rebalance(weight, child, base, update)

    def close(self, child: str, update: bool = True) -> None:
        if not self.parity_ledger.is_trading_to_target:
            self.parity_ledger.set_weight(self.now, child, 0.0)
        with self.trading_to_target():
            super().close(child, update)

    def flatten(self) -> None:
        self.parity_ledger.set_weights(self.now, {})
        with self.trading_to_target():
            super().flatten()

    @contextmanager
    def trading_to_target(self) -> Iterator[None]:
        self.refuse_other_trades()
        with self.parity_ledger.trading_to_target():
            yield
        self.parity_positions = {name: child.position for name, child in self.children.items()}

    def refuse_other_trades(self) -> None:
        """An algo can trade on any security directly, so only the positions show every trade."""
        if self.parity_ledger.is_trading_to_target:
            return
        for name, child in self.children.items():
            if shares := child.position - self.parity_positions.get(name, 0.0):
                self.parity_ledger.refuse(self.now, f"`allocate` or `transact` of {shares:g} shares of {name}")


class _RecordingRebalance(bt.algos.Rebalance):  # type: ignore[misc]
    def __call__(self, target: _RecordingStrategy) -> Any:
        if "weights" in target.temp:
            invested = 1.0 - target.temp.get("cash", 0.0)
            weights = {asset: weight * invested for asset, weight in target.temp["weights"].items()}
            target.parity_ledger.set_weights(target.now, weights)
        with target.trading_to_target():
            return super().__call__(target)


@functools.cache
def _with_recorder(own: type, recorder: type) -> type:
    """The recorder goes between the user's class and bt's, where it sees what bt is really asked."""
    return recorder if issubclass(recorder, own) else type(own.__name__, (own, recorder), {})


def _algos(value: Any, seen: set[int]) -> Iterator[bt.Algo]:
    """Each algo, also inside stacks, `Or`, and the user's own algos."""
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from _algos(item, seen)
    elif isinstance(value, bt.Algo) and id(value) not in seen:
        seen.add(id(value))
        yield value
        yield from _algos(list(vars(value).values()), seen)
