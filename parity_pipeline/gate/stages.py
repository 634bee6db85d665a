"""The gate's stages for one pair. The command and the Dagster assets call these, in this order."""

from collections.abc import Mapping
from datetime import date
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline import sample
from parity_pipeline.assets import symbol_of
from parity_pipeline.calendars import XNYS, Timeline
from parity_pipeline.days import Days
from parity_pipeline.engines import external
from parity_pipeline.engines.replay import replay
from parity_pipeline.errors import InputError
from parity_pipeline.gate.checks import Judgement, judge
from parity_pipeline.gate.live import LiveCheck, LiveHistory
from parity_pipeline.gate.margins import least_margin
from parity_pipeline.gate.window import MOST_PAST_LAST_BAR, Window, find_window
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.exposure import touching
from parity_pipeline.livefolio.features import DatedFeatures, FeatureTable
from parity_pipeline.livefolio.terms import Feature, Side
from parity_pipeline.livefolio.v03.engine import V03Engine
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.engine import V04Engine
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.prices.messages import describe_faults, refusal
from parity_pipeline.prices.model import Closes, Fault, Prices
from parity_pipeline.settings import Command, Settings


class Course(Struct, frozen=True):
    """A range of dates, with the engines that run over it."""

    market: DatedFeatures
    v03: V03Engine
    v04: V04Engine
    start: date
    end: date
    in_range: Days

    @property
    def timeline(self) -> Timeline:
        return self.market.timeline


class Gate:
    """Any stage may raise InputError, which makes an `error` of that pair alone."""

    def __init__(self, prices: Prices, settings: Settings, known: Mapping[Feature, Closes] | None = None) -> None:
        self.prices, self.settings = prices, settings
        self.features = FeatureTable(prices, known)
        self.course_between = lru_cache(16_384)(self._course_between)
        self.least_margin = lru_cache(16_384)(least_margin)
        self._engines = lru_cache(16)(self._engines_for)

    def __reduce__(self) -> tuple[type["Gate"], tuple[Prices, Settings]]:
        """A worker gets the inputs and fills its own caches."""
        return Gate, (self.prices, self.settings)

    def admit(self, pair: Pair) -> Course:
        """The pair's course, if the prices are fit to check it on."""
        prices = self.prices
        if prices.manifest.is_fallback and not sample.is_shipped(pair.origin, pair.v03, pair.v04):
            raise InputError(
                f"{pair.origin}: there are no prices to check it on, and the synthetic sample serves only the shipped "
                "pairs. Run `parity refresh`, or name prices with --prices or in parity.toml"
            )
        for feature in pair.features:
            if feature.symbol not in prices.series:
                raise InputError(self._no_prices(pair, feature.symbol))
        if not prices.series:
            raise InputError(self._no_prices(pair, None))
        try:
            course = self.course_between(pair.start, pair.end)
            if prices.refusals and (faults := self.faults_touching(pair, course)):
                raise InputError("the prices are refused:\n" + refusal(faults, self.settings.accept))
            for feature in pair.features:
                self.features.require(feature)
        except InputError as error:
            raise InputError(f"{pair.origin}: {error}") from None
        return course

    def v03_targets(self, pair: Pair, course: Course) -> Decisions:
        command = self.settings.engines.v03
        if pair.strategy is None:
            assert command
            return self._external(command, pair, "v03", course)
        strategy = (
            self.live_check(pair, course)[0] if pair.strategy.is_unsettled and pair.live_history else pair.strategy
        )
        history = course.v03.run(strategy, course.in_range)
        # The allowances follow from the strategy and the prices, whichever engine runs it.
        return replace(self._external(command, pair, "v03", course), bounds=history.bounds) if command else history

    def v04_targets(self, pair: Pair, course: Course) -> Decisions:
        if command := self.settings.engines.v04:
            return self._external(command, pair, "v04", course)
        assert pair.spec
        return course.v04.run(pair.spec, course.in_range)

    def window(self, pair: Pair, course: Course, old: Decisions, new: Decisions) -> Window:
        if old.bounds and (uncovered := (course.in_range ^ old.bounds.covered).bit_count()) > MOST_PAST_LAST_BAR:
            ending = course.timeline.last(old.bounds.covered)
            raise InputError(
                f"{pair.origin}: the prices do not cover the range {course.start} to {course.end}: "
                + (f"they end on {ending}, {uncovered:,} sessions short" if ending else "they have no bar in it")
                + ". Refresh them, or change the range"
            )
        return find_window(old, new, course.in_range)

    def judge(self, pair: Pair, course: Course, old: Decisions, new: Decisions, window: Window) -> Judgement:
        waivers = (pair.waivers, course.timeline, self.settings.as_of or self.settings.today) if pair.waivers else None
        return judge(old, new, window, self.settings.tolerance, course.market, waivers)

    def live_check(self, pair: Pair, course: Course) -> tuple[Strategy, LiveCheck]:
        if pair.strategy is None:
            raise InputError(f"{pair.origin}: v03_history needs a v03.json that our v0.3 engine can run")
        live = LiveHistory(pair, course.v03, course.timeline, course.in_range, self.settings.tolerance)
        return live.settle(pair.strategy)

    def faults_touching(self, pair: Pair, course: Course) -> list[Fault]:
        start, end = course.start, pair.end or date.max  # a refused last bar is in an open range too
        faults = touching(pair, self.prices, start, end)
        if self.settings.engines.v03 or self.settings.engines.v04:
            # Nothing says what a command reads of the prices that it is handed.
            known = pair.strategy and pair.spec
            for symbol in sorted(self._handed(pair) - {feature.symbol for feature in pair.features if known}):
                faults += [
                    fault
                    for fault in self.prices.refusals.get(symbol, ())
                    if fault not in faults and (start if known else date.min) <= (fault.day or end) <= end
                ]
        return faults

    def _handed(self, pair: Pair) -> set[str]:
        if not (pair.strategy and pair.spec):
            return set(self.prices.series)
        named = {feature.symbol for feature in pair.features} | pair.strategy.held
        named.update(map(symbol_of, pair.spec.assets.values()))
        return named & self.prices.series.keys() or set(self.prices.series)

    def _external(self, command: Command, pair: Pair, side: Side, course: Course) -> Decisions:
        request = external.request(pair, side, self.prices, self._handed(pair), course.start, course.end)
        names = pair.spec.assets if pair.spec and side == "v04" else {}
        try:
            recording = external.run_engine(command, request, self.settings.root, names)
        except InputError as error:
            raise InputError(f"{pair.origin}: {error}") from None
        return replay(recording, course.timeline, course.in_range)

    def _no_prices(self, pair: Pair, symbol: str | None) -> str:
        unread = [fault for fault in self.prices.refused if fault.kind == "unreadable"]
        own = self.prices.refusals.get(symbol, []) if symbol else []
        found = ", ".join(list(self.prices.series)[:20]) or "no symbol"
        problem = f"no prices for {symbol}, which it reads" if symbol else "no prices"
        advice = "" if own else f"; the prices have {found}. Run `parity refresh`, or name a file as SYMBOL=path"
        return "\n".join([f"{pair.origin}: {problem}{advice}", *describe_faults(own or unread)])

    def _course_between(self, start: date | None, end: date | None) -> Course:
        first, last = self.prices.first, self.prices.last
        assert first and last
        start, end = start or first, end or last
        if start > end:
            raise InputError(
                f"the range is empty: it runs from {start} to {end}, and the prices from {first} to {last}"
            )
        market, v03, v04 = self._engines(min(start, first).year, max(end, last).year)
        return Course(market, v03, v04, start, end, market.timeline.between(start, end))

    def _engines_for(self, first_year: int, last_year: int) -> tuple[DatedFeatures, V03Engine, V04Engine]:
        # Both engines ask which period the session after the last one falls in.
        timeline = Timeline(XNYS.sessions(date(first_year, 1, 1), date(last_year + 1, 1, 10)))
        market = DatedFeatures(self.features, timeline)
        return market, V03Engine(market), V04Engine(market)
