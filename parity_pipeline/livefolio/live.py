"""Holding our v0.3 targets to the live strategy's recorded history."""

from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline import days
from parity_pipeline.assets import describe_allocation
from parity_pipeline.compare.checks import LiveCheck
from parity_pipeline.compare.differences import Differences
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.weights import compare_weights
from parity_pipeline.compare.window import Window
from parity_pipeline.days import Days
from parity_pipeline.engines.engine import Engine
from parity_pipeline.engines.market import DateRange, Market
from parity_pipeline.engines.recording.engine import RecordingEngine
from parity_pipeline.engines.recording.naming import renamings
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.decisions import V03Decisions
from parity_pipeline.livefolio.running import evaluators
from parity_pipeline.livefolio.v03.schema import Strategy, parse_strategy
from parity_pipeline.targets import Targets

_BLAME = "v03.json or the prices do not describe the live strategy"


class _Trial(Struct, frozen=True, kw_only=True):
    """One reading of the strategy, against the history."""

    strategy: Strategy
    live: Targets
    ours: Targets
    shared: Days
    differences: Differences

    @property
    def agrees(self) -> bool:
        return bool(self.shared) and not self.differences


class LiveHistory(Struct, frozen=True):
    recorded: RecordingEngine
    tolerance: float

    def settle_delay(self, file: File, market: Market, date_range: DateRange) -> Strategy:
        """A strategy that does not say `delay_applied`, under the setting that fits the history better."""
        trials = self._under_both_settings(file, market, date_range)
        if all(trial.agrees for trial in trials):
            raise InputError(
                f"{file.path}: `delay_applied` must be true or false, and {self.recorded.label} does not settle it: "
                "both settings match. Record a longer history, with more switches"
            )
        return min(trials, key=lambda trial: (not trial.agrees, trial.differences.divergent.bit_count())).strategy

    def check(self, side: Engine, file: File, strategy: Strategy, market: Market, date_range: DateRange) -> LiveCheck:
        settled = self.settle_delay(file, market, date_range) if strategy.is_unsettled else strategy
        trial = self._try(settled, market, date_range)
        sentences, cause = [self._summary(trial)], None
        if strategy.is_unsettled:
            word = str(settled.delay_applied).lower()
            settles = f"That settles `delay_applied` as {word}." if trial.agrees else "Neither `delay_applied` matches."
            sentences.append(settles)
        if trial.differences:
            from parity_pipeline.diagnose import diagnosis

            remedies = self._remedies(file, strategy, settled, market, date_range)
            sides = Sides(
                old_engine=self.recorded,
                new_engine=side,
                old=trial.live,
                new=trial.ours,
                market=market,
                date_range=date_range,
                tolerance=self.tolerance,
            )
            span = days.span(days.first(trial.shared), days.last(trial.shared))
            window = Window(days=span, compared=trial.shared, warmup=0, last_bar=0, unfinished=0)
            cause, finding = diagnosis.cause_from_targets(sides, window, trial.differences)
            sentences += remedies if cause == "unexplained" else [finding, *remedies]
        divergent = trial.differences.divergent
        return LiveCheck(
            agrees=trial.agrees,
            sessions=trial.shared.bit_count(),
            divergent_sessions=divergent.bit_count(),
            first_divergence=market.timeline.first(divergent),
            delay_applied=settled.delay_applied if settled.has_delay else None,
            cause=cause,
            summary=" ".join(sentences + self._set_aside(trial.live)),
        )

    def _remedies(
        self, file: File, strategy: Strategy, settled: Strategy, market: Market, date_range: DateRange
    ) -> list[str]:
        """What else was tried on a history that differs."""
        found = []
        if strategy.has_delay and not strategy.is_unsettled:
            other = parse_strategy(file, not strategy.delay_applied)
            if self._try(other, market, date_range).agrees:
                found.append(f'It matches with "delay_applied": {str(other.delay_applied).lower()}.')
        other_market = market.with_other_closes
        if market.other_closes and other_market and self._is_priced(settled, other_market):
            kind = market.other_closes.kind
            if self._try(settled, other_market, date_range).agrees:
                found.append(f'It matches on {kind} closes: set closes = "{kind}", or give --closes {kind}.')
            else:
                found.append(f"It does not match on {kind} closes either.")
        return found

    @staticmethod
    def _is_priced(strategy: Strategy, market: Market) -> bool:
        return all(feature.symbol in market.prices.series for feature in strategy.features)

    def _under_both_settings(self, file: File, market: Market, date_range: DateRange) -> list[_Trial]:
        return [self._try(parse_strategy(file, applied), market, date_range) for applied in (True, False)]

    def _try(self, strategy: Strategy, market: Market, date_range: DateRange) -> _Trial:
        shared_engines = evaluators(market)
        decisions = shared_engines.v03.run(strategy, date_range.sessions)
        ours = shared_engines.to_targets(decisions, renamings(self.recorded.options))
        # It is compared over its own span, so rows outside the prices are none of the range's.
        live = self.recorded.run(market, replace(date_range, is_start_given=True, is_end_given=True))
        recorded = live.stated if live.is_daily else live.present
        shared = ours.present & recorded & self._comparable(strategy, decisions, market, date_range)
        cells = compare_weights(live, ours, shared, self.tolerance, market).mismatched
        return _Trial(strategy=strategy, live=live, ours=ours, shared=shared, differences=Differences(cells=cells))

    def _comparable(self, strategy: Strategy, ours: V03Decisions, market: Market, date_range: DateRange) -> Days:
        """The live strategy had older prices than ours, and its last period was unfinished when it was recorded."""
        if ours.bounds.ready is None or not (warm := days.since(ours.rebalances, ours.bounds.ready)):
            return 0
        last_row = self.recorded.recording.dates[-1].item()
        recorded = date_range.sessions & market.timeline.between(date.min, last_row)
        as_recorded = evaluators(market).v03.run(strategy, recorded).bounds
        return days.since(ours.bounds.finished & as_recorded.finished, days.first(warm))

    def _summary(self, trial: _Trial) -> str:
        name, count, divergent = self.recorded.label, trial.shared.bit_count(), trial.differences.divergent
        if not count:
            return f"{name} has no date in the range after warm-up, so nothing shows that v03.json describes it."
        if not divergent:
            return f"v03.json matches {name} on all {count:,} sessions that they share."
        first = days.first(divergent)
        return (
            f"{_BLAME}: they differ from {name} on {divergent.bit_count():,} of {count:,} sessions. "
            f"On {trial.ours.timeline[first]} the live strategy held {describe_allocation(trial.live.on(first))}, "
            f"and v03.json gives {describe_allocation(trial.ours.on(first))}."
        )

    @staticmethod
    def _set_aside(live: Targets) -> list[str]:
        columns, rows = live.remarks.ignored_columns, live.remarks.unused_rows
        sentences = [f"Set aside by your setting: {', '.join(columns)}."] if columns else []
        return sentences + ([f"{rows:,} of its rows are replaced before they take effect."] if rows else [])
