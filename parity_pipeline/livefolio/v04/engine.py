"""The v0.4 engine: its calendar is XNYS, it waits for every feature, and a band moves only when visited."""

import operator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from parity_pipeline import days
from parity_pipeline.days import Days
from parity_pipeline.livefolio.decisions import Branch, Decisions, Step, Trace, carried
from parity_pipeline.livefolio.features import DatedFeatures, cache_slots
from parity_pipeline.livefolio.terms import Band, Comparison, Feature, Operand
from parity_pipeline.livefolio.v04.schema import Frequency, Leaf, Node, Spec
from parity_pipeline.prices.model import Closes

OPERATORS = {"gt": operator.gt, "lt": operator.lt, "gte": operator.ge, "lte": operator.le, "eq": operator.eq}
_PERIODS = {"Daily": "D", "Weekly": "W-SUN", "Monthly": "M", "Quarterly": "Q", "Yearly": "Y"}


class V04Engine:
    def __init__(self, market: DatedFeatures) -> None:
        self._market = market
        self._everywhere = days.before(len(market.timeline))
        self.values = lru_cache(cache_slots(len(market.timeline)))(self._values)
        self.period_ends = lru_cache(None)(self._period_ends)
        self._latest_bar = lru_cache(1024)(self._compute_latest_bar)
        self._plain = lru_cache(65_536)(self._compute_plain)
        self._banded = lru_cache(16_384)(self._compute_banded)
        self._band_tests = lru_cache(16_384)(self._compute_band_tests)

    def run(self, spec: Spec, in_range: Days) -> Decisions:
        scheduled = rebalances = self.period_ends(spec.frequency) & in_range
        for feature in spec.features:
            first = self._market.first_value(feature)
            rebalances = 0 if first is None else rebalances >> first << first
        trace = self._decide(spec.root, rebalances)
        present = in_range & ~days.before(days.first(rebalances)) if rebalances else 0
        return Decisions(present, carried(trace.branches, rebalances, in_range), rebalances, trace, None, scheduled)

    @staticmethod
    def edges(band: Band, level: Any) -> tuple[Any, Any]:
        low = level * (1 - band.width / 100) if band.relative else level - band.width
        high = level * (1 + band.width / 100) if band.relative else level + band.width
        return low, high

    def _decide(self, root: Node, rebalances: Days) -> Trace:
        """Walk all dates at once.

        A band's results depend on when it was visited, and that may depend on other bands. Both look
        only at earlier dates, so walking again with the last walk's visits settles ever later dates.
        """
        assumed: dict[str, Days] = {}
        while True:
            trace = Trace([], [])
            visits: dict[str, Days] = {}
            pending = [(root, rebalances)]
            while pending:
                node, reached = pending.pop()
                if isinstance(node, Leaf):
                    trace.branches.append(Branch(node.place, node.allocation, reached))
                    continue
                if node.memory is None:
                    step = Step(node.place, node.comparison, reached, self._plain(node.comparison))
                else:
                    visits[node.memory] = visits.get(node.memory, 0) | reached
                    outcome = self._banded(node.comparison, assumed.setdefault(node.memory, rebalances))
                    step = Step(node.place, node.comparison, reached, *outcome)
                trace.steps.append(step)
                taken = reached & step.true
                pending += ((node.otherwise, reached ^ taken), (node.then, taken))
            if visits == assumed:
                return trace
            assumed = visits

    def _compute_plain(self, comparison: Comparison) -> Days:
        return days.from_flags(OPERATORS[comparison.op](self.values(comparison.left), self.values(comparison.right)))

    def _compute_banded(self, comparison: Comparison, visits: Days) -> tuple[Days, Days, Days]:
        """The result that a visit would give on each date, and the memory that it would find."""
        fresh, from_true, from_false = self._band_tests(comparison)
        if not visits or comparison.op == "eq":
            return fresh, 0, 0
        remembering = self._everywhere & ~days.before(days.first(visits) + 1)
        if_false = visits & (from_false & remembering | fresh & ~remembering)
        was_true = days.recur(if_false, remembering & (from_true | ~visits)) << 1 & remembering
        was_false = remembering ^ was_true
        return was_true & from_true | was_false & from_false | fresh & ~remembering, was_true, was_false

    def _compute_band_tests(self, comparison: Comparison) -> tuple[Days, Days, Days]:
        """The test with no memory, with true remembered, and with false."""
        assert comparison.band
        left = self.values(comparison.left)
        low, high = self.edges(comparison.band, self.values(comparison.right))
        at_least_low, at_most_high = days.from_flags(left >= low), days.from_flags(left <= high)
        if comparison.op == "eq":
            return at_least_low & at_most_high, 0, 0
        if comparison.op == "gt":
            return self._plain(comparison), at_least_low, days.from_flags(left > high)
        return self._plain(comparison), at_most_high, days.from_flags(left < low)

    def _values(self, operand: Operand) -> Closes:
        """On the timeline, from the last bar on or before each date."""
        if not isinstance(operand, Feature):
            return np.broadcast_to(operand, len(self._market.timeline))
        bars, unborn = self._latest_bar(operand.symbol, operand.delay)
        values: Closes = self._market.features.values(operand.undelayed).take(bars)
        values[:unborn] = np.nan
        return values

    def _compute_latest_bar(self, symbol: str, delay: int) -> tuple[Any, int]:
        """Each date's bar, and how many dates come before the first."""
        every_date = np.arange(len(self._market.timeline))
        bars = self._market.positions(symbol).searchsorted(every_date, "right") - 1 - delay
        return np.maximum(bars, 0), int((bars < 0).sum())

    def _period_ends(self, frequency: Frequency) -> Days:
        periods = pd.DatetimeIndex(self._market.timeline.dates).to_period(_PERIODS[frequency])
        return days.from_flags(np.asarray(periods[1:] != periods[:-1]))
