"""One pair's generated markets, and how a path that was fitted to the solver's scenario is laid into them."""

from datetime import date, timedelta

import numpy as np

from parity_pipeline import days
from parity_pipeline.calendars import XNYS, Timeline
from parity_pipeline.fuzzing.history import History
from parity_pipeline.fuzzing.markets import Markets, rate_path
from parity_pipeline.fuzzing.span import span_of, usual_end
from parity_pipeline.io import limits
from parity_pipeline.livefolio.features import DatedFeatures, FeatureTable
from parity_pipeline.livefolio.terms import RATES
from parity_pipeline.livefolio.universe import universe_of
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.engine import V04Engine
from parity_pipeline.livefolio.v04.schema import Spec
from parity_pipeline.prices.model import Bars, Closes, Manifest, Prices


class Layout:
    def __init__(self, strategy: Strategy, spec: Spec, *, start: date | None, end: date | None, seed: int) -> None:
        self.features = list(dict.fromkeys(strategy.features + spec.features))
        self.read = sorted({feature.symbol for feature in self.features})
        # One symbol that is only held gives v0.3 trading days before any that it reads has listed.
        held_only = sorted(strategy.held.difference(self.read, RATES))[:1] or ([] if self.read else ["SPY"])
        signals = [signal for rule in strategy.rules for signal in rule.signals]
        self.universe = universe_of(self.features, signals, held_only)
        self._frequency, self._end = spec.frequency, end or usual_end(start)
        # A few sessions past the end leave room for a symbol to list after the last rebalance.
        last = min(self._end + timedelta(7), limits.LAST_DATE)
        span = span_of(XNYS, warmup=self.universe.warmup, start=start, end=last)
        self.markets = Markets(self.universe, span, XNYS, seed, real={})

    def closes(self, symbol: str, steps: Closes) -> Closes:
        """`steps[0]` is the log of the first close over the usual one, and each later one a day's log return."""
        bounded = self.universe.bounded(steps)
        bounded[0] = steps[0]
        logs: Closes = bounded.cumsum().clip(-24, 20)
        return rate_path(2, logs) if symbol in self.universe.signed else 100 * np.exp(logs)

    def ending_on_a_rebalance(self, closes: dict[str, Closes]) -> History:
        """Each series' last close falls on the port's last rebalance, and then stands still.

        A symbol that is read and has no closes lists after that date.
        """
        sessions = XNYS.sessions(self._earliest(closes), self.markets.span.sessions[-1].item())
        timeline = Timeline(sessions)
        engine = V04Engine(DatedFeatures(FeatureTable(Prices({}, Manifest())), timeline))
        scheduled = engine.period_ends(self._frequency) & timeline.between(date.min, self._end)
        after = len(timeline) - 1 - days.last(scheduled)
        history = self.markets.history(0, is_whole=True)
        for number, symbol in enumerate(self.read):
            own = np.pad(closes[symbol], (0, after), "edge") if symbol in closes else np.array([100.0 + number])
            if len(own) > len(sessions):
                return {}
            history[symbol] = Bars(sessions[-len(own) :], own)
        return history

    def _earliest(self, closes: dict[str, Closes]) -> date:
        """Far enough back for the longest path, and for a yearly rebalance before the end."""
        years = max(map(len, closes.values()), default=0) // 240 + 3
        return date(max(self._end.year - years, limits.FIRST_DATE.year), 1, 1)
