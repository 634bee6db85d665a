"""The v0.4 engine: its calendar is XNYS, it waits for every feature, and a band moves only when visited."""

import operator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from parity_pipeline import days
from parity_pipeline.days import Days
from parity_pipeline.livefolio.decisions import Step, V04Decisions, Walk
from parity_pipeline.livefolio.features import DatedFeatures, cache_slots
from parity_pipeline.livefolio.terms import Band, CalendarField, Comparison, Feature, Operand
from parity_pipeline.livefolio.v04.schema import Frequency, Outline, Spec
from parity_pipeline.prices.model import Closes

OPERATORS = {"gt": operator.gt, "lt": operator.lt, "gte": operator.ge, "lte": operator.le, "eq": operator.eq}
_PERIODS = {"Daily": "D", "Weekly": "W-SUN", "Monthly": "M", "Quarterly": "Q", "Yearly": "Y"}


class _BandTests(NamedTuple):
    """The dates on which a band is true, for each state of its memory."""

    without_memory: Days
    after_true: Days = 0
    after_false: Days = 0


class _BandResult(NamedTuple):
    true: Days
    was_true: Days = 0  # the memory going into each date
    was_false: Days = 0


class V04Engine:
    def __init__(self, market: DatedFeatures) -> None:
        self._market = market
        self._everywhere = days.before(len(market.timeline))
        self.values = lru_cache(cache_slots(len(market.timeline)))(self._values)
        self.period_ends = lru_cache(None)(self._period_ends)
        self._latest_bar = lru_cache(1024)(self._compute_latest_bar)
        self._walk = lru_cache(4096)(self._compute_walk)
        self._plain = lru_cache(65_536)(self._compute_plain)
        self._banded = lru_cache(16_384)(self._compute_banded)
        self._band_tests = lru_cache(16_384)(self._compute_band_tests)

    def run(self, spec: Spec, in_range: Days) -> V04Decisions:
        walk, scheduled = self._walk(spec.outline, spec.features, spec.frequency, in_range)
        return V04Decisions(walk, spec.allocations, scheduled)

    def _compute_walk(
        self, outline: Outline, features: tuple[Feature, ...], frequency: Frequency, in_range: Days
    ) -> tuple[Walk, Days]:
        scheduled = rebalances = self.period_ends(frequency) & in_range
        for feature in features:
            first = self._market.first_value(feature)
            rebalances = 0 if first is None else days.since(rebalances, first)
        steps, chosen = self._decide(outline, rebalances)
        places = [place for place, comparison, _ in outline if comparison is None]
        present = days.since(in_range, days.first(rebalances)) if rebalances else 0
        walk = Walk(
            steps=steps, places=places, chosen=chosen, rebalances=rebalances, present=present, in_range=in_range
        )
        return walk, scheduled

    @staticmethod
    def edges(band: Band, level: Any) -> tuple[Any, Any]:
        low = level * (1 - band.width / 100) if band.relative else level - band.width
        high = level * (1 + band.width / 100) if band.relative else level + band.width
        return low, high

    def _decide(self, outline: Outline, rebalances: Days) -> tuple[list[Step], list[Days]]:
        """Walk all dates at once, for each fork's step and each leaf's dates.

        A band's results depend on when it was visited, and that may depend on other bands. Both look
        only at earlier dates, so walking again with the last walk's visits settles ever later dates.
        """
        assumed: dict[str, Days] = {}
        while True:
            steps, chosen = [], []
            visits: dict[str, Days] = {}
            pending = [rebalances]
            for place, comparison, memory in outline:
                reached = pending.pop()
                if comparison is None:
                    chosen.append(reached)
                    continue
                if memory is None:
                    step = Step(place, comparison, reached, self._plain(comparison))
                else:
                    visits[memory] = visits.get(memory, 0) | reached
                    step = Step(
                        place, comparison, reached, *self._banded(comparison, assumed.setdefault(memory, rebalances))
                    )
                steps.append(step)
                taken = reached & step.true
                pending += (reached ^ taken, taken)
            if visits == assumed:
                return steps, chosen
            assumed = visits

    def _compute_plain(self, comparison: Comparison) -> Days:
        return days.from_flags(OPERATORS[comparison.op](self.values(comparison.left), self.values(comparison.right)))

    def _compute_banded(self, comparison: Comparison, visits: Days) -> _BandResult:
        """The result that a visit would give on each date, and the memory that it would find.

        There is no memory up to the first visit. Each visit stores its result, and other dates store nothing.
        """
        tests = self._band_tests(comparison)
        if not visits or comparison.op == "eq":
            return _BandResult(tests.without_memory)
        remembering = days.since(self._everywhere, days.first(visits) + 1)
        true_at_first = tests.without_memory & ~remembering
        stored_after_false = visits & (true_at_first | (tests.after_false & remembering))
        stored_after_true = (tests.after_true | ~visits) & remembering
        stored = days.recur(stored_after_false, stored_after_true)
        was_true = (stored << 1) & remembering
        was_false = remembering ^ was_true
        true = true_at_first | (was_true & tests.after_true) | (was_false & tests.after_false)
        return _BandResult(true, was_true, was_false)

    def _compute_band_tests(self, comparison: Comparison) -> _BandTests:
        assert comparison.band
        left = self.values(comparison.left)
        low, high = self.edges(comparison.band, self.values(comparison.right))
        at_least_low, at_most_high = days.from_flags(left >= low), days.from_flags(left <= high)
        if comparison.op == "eq":
            return _BandTests(at_least_low & at_most_high)
        if comparison.op == "gt":
            return _BandTests(
                self._plain(comparison), after_true=at_least_low, after_false=days.from_flags(left > high)
            )
        return _BandTests(self._plain(comparison), after_true=at_most_high, after_false=days.from_flags(left < low))

    def _values(self, operand: Operand) -> Closes:
        """On the timeline, from the last bar on or before each date."""
        if isinstance(operand, CalendarField):  # v0.4 has no such value
            return np.full(len(self._market.timeline), np.nan)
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
