"""What the gate asks of any engine."""

from collections.abc import Collection
from datetime import date
from typing import Protocol

from parity_pipeline.engines.market import DateRange, Market
from parity_pipeline.prices.model import Fault, Prices
from parity_pipeline.targets import Targets


class Engine(Protocol):
    """One side of a pair. It can be pickled for a worker."""

    @property
    def label(self) -> str:
        """What reports call this side."""

    @property
    def digest(self) -> str:
        """A SHA-256 of what the user supplied."""

    @property
    def runs_on_prices(self) -> bool: ...

    @property
    def symbols(self) -> Collection[str]:
        """Those that must have prices."""

    def faults(self, prices: Prices, start: date, end: date) -> list[Fault]:
        """The refused faults in the prices that can change its targets from `start` to `end`."""

    def run(self, market: Market, date_range: DateRange) -> Targets:
        """Raises InputError, which makes an `error` of its pair alone."""
