"""A v0.3 strategy and a v0.4 spec, each as one side of a pair."""

import hashlib
import json
from collections.abc import Mapping
from datetime import date

from msgspec import Struct

from parity_pipeline.compare.sides import Sides
from parity_pipeline.engines.command import CommandEngine
from parity_pipeline.engines.market import DateRange, Market
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.decisions import Decisions, V03Decisions, V04Decisions
from parity_pipeline.livefolio.exposure import faults_in_reach, lost_trading_days, read_horizons
from parity_pipeline.livefolio.live import LiveHistory
from parity_pipeline.livefolio.running import evaluators
from parity_pipeline.livefolio.terms import Comparison, Feature
from parity_pipeline.livefolio.v03.engine import V03Engine
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.engine import V04Engine
from parity_pipeline.livefolio.v04.schema import Spec, forks
from parity_pipeline.prices.model import Fault, Prices
from parity_pipeline.targets import Targets


class StrategySide(Struct, frozen=True, gc=False, kw_only=True):
    """What the two versions have in common as engines. They share no decision."""

    label: str
    file_name: str  # as explanations cite it
    file: File
    features: tuple[Feature, ...]
    renamed: Mapping[str, str] = {}  # the user's names for its assets
    runs_on_prices: bool = True

    @property
    def digest(self) -> str:
        return document_digest(self.file.data)

    @property
    def symbols(self) -> list[str]:
        return [feature.symbol for feature in self.features]

    def horizons(self, prices: Prices, start: date) -> dict[str, date]:
        return read_horizons(self.features, self.comparisons(), prices, start)

    def faults(self, prices: Prices, start: date, end: date) -> list[Fault]:
        return faults_in_reach(self.horizons(prices, start), prices, end)

    def run(self, market: Market, date_range: DateRange) -> Targets:
        shared = evaluators(market)
        for feature in self.features:
            shared.table.require(feature)
        return shared.to_targets(self.decide(market, date_range), self.renamed)

    def comparisons(self) -> list[Comparison]:
        raise NotImplementedError

    def engine(self, market: Market) -> V03Engine | V04Engine:
        raise NotImplementedError

    def decide(self, market: Market, date_range: DateRange) -> Decisions:
        raise NotImplementedError

    def decisions_behind(self, targets: Targets, sides: Sides) -> Decisions:
        """Targets that were read back from a table have no trace, and nor have those of a command in its place."""
        raise NotImplementedError


class V03Side(StrategySide, frozen=True, gc=False, kw_only=True):
    strategy: Strategy
    live_history: LiveHistory | None = None

    def faults(self, prices: Prices, start: date, end: date) -> list[Fault]:
        return super().faults(prices, start, end) + lost_trading_days(self.strategy, prices, start, end)

    def comparisons(self) -> list[Comparison]:
        return [signal for rule in self.strategy.rules for signal in rule.signals]

    def engine(self, market: Market) -> V03Engine:
        return evaluators(market).v03

    def decide(self, market: Market, date_range: DateRange) -> V03Decisions:
        strategy = self.strategy
        if self.live_history and strategy.is_unsettled:
            strategy = self.live_history.settle_delay(self.file, market, date_range)
        return evaluators(market).v03.run(strategy, date_range.sessions)

    def decisions_behind(self, targets: Targets, sides: Sides) -> V03Decisions:
        trace = targets.trace
        return trace if isinstance(trace, V03Decisions) else self.decide(sides.market, sides.date_range)


class V04Side(StrategySide, frozen=True, gc=False, kw_only=True):
    spec: Spec

    def comparisons(self) -> list[Comparison]:
        return [fork.comparison for fork in forks(self.spec.root)]

    def engine(self, market: Market) -> V04Engine:
        return evaluators(market).v04

    def decide(self, market: Market, date_range: DateRange) -> V04Decisions:
        return evaluators(market).v04.run(self.spec, date_range.sessions)

    def decisions_behind(self, targets: Targets, sides: Sides) -> V04Decisions:
        trace = targets.trace
        return trace if isinstance(trace, V04Decisions) else self.decide(sides.market, sides.date_range)


class StandIn(CommandEngine, frozen=True, kw_only=True):
    """A command that runs one side's file in place of our engine."""

    described: StrategySide | None  # the file, where it is in our format
    named: frozenset[str]  # the symbols that the pair reads or holds; empty if that is not known

    @property
    def digest(self) -> str:
        return document_digest(self.strategy)

    def symbols_given(self, prices: Prices) -> tuple[str, ...]:
        return tuple(sorted(self.named & prices.series.keys() or prices.series))

    def faults(self, prices: Prices, start: date, end: date) -> list[Fault]:
        """Those that the file reaches and, since the command is handed more than that, all in the range."""
        reached = self.described.faults(prices, start, end) if self.described else []
        earliest = start if self.named else date.min
        return reached + [
            fault
            for symbol in self.symbols_given(prices)
            for fault in prices.refusals.get(symbol, ())
            if earliest <= (fault.day or end) <= end
        ]


def document_digest(data: bytes) -> str:
    """Of a JSON document, whatever its layout."""
    return hashlib.sha256(json.dumps(json.loads(data), sort_keys=True).encode()).hexdigest()
