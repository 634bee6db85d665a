"""The v0.3 engine: its calendar is its bars, an undefined signal is false, and bands move every day."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from parity_pipeline import days
from parity_pipeline.days import Days
from parity_pipeline.livefolio.decisions import Bounds, Step, V03Decisions, Walk
from parity_pipeline.livefolio.features import DatedFeatures, cache_slots
from parity_pipeline.livefolio.indicators import calendar_values
from parity_pipeline.livefolio.terms import RATES, Band, CalendarField, Comparison, Feature, Operand
from parity_pipeline.livefolio.v03.schema import Frequency, Strategy, rule_place, signal_place
from parity_pipeline.prices.model import Closes

_MONTHS = {"Monthly": 1, "Bi-monthly": 2, "Quarterly": 3, "Every 4 Months": 4, "Semiannually": 6, "Yearly": 12}
_EVERY_DAY: Days = -1


class _SignalResult(NamedTuple):
    true: Days
    was_true: Days = 0  # a band's memory going into each date
    was_false: Days = 0


class _Schedule(NamedTuple):
    rebalances: Days = 0
    present: Days = 0  # the dates with a target
    unfinished: int | None = None  # the position of an unfinished period's rebalance
    moved: Days = 0  # rebalance dates gained or lost through missing trading days


class V03Engine:
    def __init__(self, market: DatedFeatures) -> None:
        self._market = market
        self.values = lru_cache(cache_slots(len(market.timeline)))(self._values)
        self._walk = lru_cache(4096)(self._compute_walk)
        self._signal = lru_cache(65_536)(self._compute_signal)
        self._schedule = lru_cache(8192)(self._compute_schedule)
        self._calendar = lru_cache(8192)(self._compute_calendar)
        self._periods = lru_cache(None)(self._compute_periods)

    def run(self, strategy: Strategy, in_range: Days) -> V03Decisions:
        signals, allocations = zip(*[(rule.signals, rule.allocation) for rule in strategy.rules], strict=True)
        walk, bounds = self._walk(
            signals, strategy.held, strategy.frequency, strategy.offset, strategy.is_stored, in_range
        )
        return V03Decisions(walk, allocations, bounds)

    def _compute_walk(
        self,
        rules: tuple[tuple[Comparison, ...], ...],
        held: frozenset[str],
        frequency: Frequency,
        offset: int,
        is_stored: bool,
        in_range: Days,
    ) -> tuple[Walk, Bounds]:
        features = [feature for signals in rules for signal in signals for feature in signal.features]
        trading_days, covered = self._calendar(frozenset([feature.symbol for feature in features]), held, in_range)
        rebalances, present, unfinished, moved = self._schedule(trading_days, frequency, offset)
        steps, chosen, undecided = [], [], trading_days
        for index, signals in enumerate(rules):
            matching = undecided
            for number, signal in enumerate(signals):
                # A threshold or a calendar type has a value on trading days only, so a band on one starts with them.
                countable = trading_days if signal.band and len(signal.features) < 2 else _EVERY_DAY
                result = self._signal(signal, countable)
                steps.append(Step(signal_place(index, number, is_stored=is_stored), signal, matching, *result))
                matching &= result.true
            chosen.append(matching)
            undecided ^= matching
        places = [rule_place(index, is_stored=is_stored) for index in range(len(rules))]
        walk = Walk(
            steps=steps, places=places, chosen=chosen, rebalances=rebalances, present=present, in_range=in_range
        )
        finished = covered & days.before(unfinished) if unfinished is not None else covered
        return walk, Bounds(trading_days, covered, finished, moved, self._ready(features, trading_days))

    @staticmethod
    def edges(band: Band, level: Any) -> tuple[Any, Any]:
        if band.relative:
            return level * (1 - band.width / 100), level * (1 + band.width / 100)
        return level - band.width, level + band.width

    def _values(self, operand: Operand) -> Closes:
        """On the timeline, and NaN off the symbol's own bars."""
        if isinstance(operand, CalendarField):
            return calendar_values(operand, self._market.timeline.dates)
        if not isinstance(operand, Feature):
            return np.broadcast_to(operand, len(self._market.timeline))
        values = np.full(len(self._market.timeline), np.nan)
        bars = self._market.positions(operand.symbol)[operand.delay :]
        values[bars] = self._market.features.values(operand.undelayed)[: len(bars)]
        return values

    def _compute_signal(self, signal: Comparison, countable: Days) -> _SignalResult:
        left, right = self.values(signal.left), self.values(signal.right)
        plain = left > right if signal.op == "gt" else left < right if signal.op == "lt" else left == right
        if signal.band is None:
            return _SignalResult(days.from_flags(plain))
        low, high = self.edges(signal.band, right)
        if signal.op == "eq":
            return _SignalResult(days.from_flags((low <= left) & (left <= high)))
        return _remember(
            valued=days.from_flags(~np.isnan(left + right)) & countable,
            starts_true=days.from_flags(plain),
            stays_true=days.from_flags(left >= low if signal.op == "gt" else left <= high),
            turns_true=days.from_flags(left > high if signal.op == "gt" else left < low),
        )

    def _compute_calendar(self, read: frozenset[str], held: frozenset[str], in_range: Days) -> tuple[Days, Days]:
        trading_days = 0
        for symbol in (read | held) & self._market.symbols or self._market.symbols:
            bars = self._market.bars(symbol)
            if symbol in RATES:  # a bond holiday is a trading day too
                bars = days.span(days.first(bars), days.last(bars))
            trading_days |= bars & in_range
        last = min(map(days.last, [trading_days, *map(self._market.bars, read)]))
        return trading_days, in_range & days.before(last + 1)

    def _compute_schedule(self, trading_days: Days, frequency: Frequency, offset: int) -> _Schedule:
        if not trading_days:
            return _Schedule()
        rebalances = self._rebalances(trading_days, frequency, offset)
        present = trading_days & ~days.before(days.first(rebalances)) if rebalances else 0
        last, unfinished = days.last(trading_days), None
        if frequency != "Daily" and self._periods(frequency)[last] == self._periods(frequency)[last + 1]:
            numbered = days.positions(trading_days)
            unfinished = numbered.item(-1 - offset) if 0 <= offset < len(numbered) else None
        whole = days.span(days.first(trading_days), last)
        moved = 0 if whole == trading_days else rebalances ^ self._rebalances(whole, frequency, offset)
        return _Schedule(rebalances, present, unfinished, moved)

    def _rebalances(self, trading_days: Days, frequency: Frequency, offset: int) -> Days:
        if frequency == "Daily":
            return trading_days
        numbered = days.positions(trading_days)
        periods = self._periods(frequency)[numbered]
        shifted = np.append(periods[1:] != periods[:-1], True).nonzero()[0] - offset
        return days.from_positions(numbered[shifted[(shifted >= 0) & (shifted < len(numbered))]])

    def _compute_periods(self, frequency: Frequency) -> Any:
        dates = self._market.timeline.dates
        if frequency == "Weekly":
            return (dates.astype(np.int64) + 3) // 7  # day 0 is a Thursday
        return dates.astype("datetime64[M]").astype(np.int64) // _MONTHS[frequency]

    def _ready(self, features: list[Feature], trading_days: Days) -> int | None:
        ready = 0 if features else max(days.first(trading_days), 0)
        for feature in features:
            if (first := self._market.first_value(feature)) is None:
                return None
            ready = max(ready, first)
        return ready


def _remember(*, valued: Days, starts_true: Days, stays_true: Days, turns_true: Days) -> _SignalResult:
    """A band's results.

    On the first date with a value the result is `starts_true`. Later it is `stays_true` if the last result was
    true, and else `turns_true`. On a date without a value the signal is false, and the memory stays as it was.
    """
    if not valued:
        return _SignalResult(true=0)
    first_date = 1 << days.first(valued)
    later = days.span(days.first(valued) + 1, days.last(valued))
    true_after_false = (starts_true & first_date) | (turns_true & valued & later)
    true_after_true = (stays_true | ~valued) & later
    memory = days.recur(true_after_false, true_after_true)
    was_true = (memory << 1) & later
    return _SignalResult(true=memory & valued, was_true=was_true, was_false=later ^ was_true)
