"""Holding our v0.3 targets to the live strategy's recorded history."""

from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline import days
from parity_pipeline.assets import describe_allocation
from parity_pipeline.calendars import Timeline
from parity_pipeline.days import Days
from parity_pipeline.engines.recording.reading import Recording, read_recording
from parity_pipeline.engines.replay import replay
from parity_pipeline.errors import InputError
from parity_pipeline.gate.cells import clashing_days, compare
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.v03.engine import V03Engine
from parity_pipeline.livefolio.v03.schema import Strategy, parse_strategy
from parity_pipeline.pairs.pair import Pair

_BLAME = "v03.json or the prices do not describe the live strategy"


class LiveCheck(Struct, frozen=True):
    agrees: bool
    sessions: int
    divergent_sessions: int
    first_divergence: date | None
    delay_applied: bool | None  # the setting that was used, where a delay makes it matter
    summary: str


class LiveHistory:
    def __init__(self, pair: Pair, engine: V03Engine, timeline: Timeline, in_range: Days, tolerance: float) -> None:
        assert pair.live_history
        self._pair, self._engine, self._timeline = pair, engine, timeline
        self._in_range, self._tolerance = in_range, tolerance
        self._name = pair.live_history.name.rpartition(": ")[2]
        self._recording: Recording = read_recording(pair.live_history)

    def settle(self, strategy: Strategy) -> tuple[Strategy, LiveCheck]:
        """The strategy with `delay_applied` decided, and how it compares."""
        if not strategy.has_delay:
            return strategy, self._check(strategy)
        variants = {applied: parse_strategy(self._pair.v03, applied) for applied in (True, False)}
        checks = {applied: self._check(variant) for applied, variant in variants.items()}
        if strategy.delay_applied is None and all(check.agrees for check in checks.values()):
            raise InputError(
                f"{self._pair.v03.path}: `delay_applied` must be true or false, and {self._name} does not settle it: "
                "both settings match. Record a longer history, with more switches"
            )
        best = min(checks, key=lambda applied: (not checks[applied].agrees, checks[applied].divergent_sessions))
        used = best if strategy.delay_applied is None else strategy.delay_applied
        check, word = checks[used], str(best).lower()
        if strategy.delay_applied is None:
            note = f" That settles `delay_applied` as {word}." if check.agrees else " Neither `delay_applied` matches."
        else:
            note = f' It matches with "delay_applied": {word}.' if checks[best].agrees and not check.agrees else ""
        return variants[used], replace(check, delay_applied=used, summary=check.summary + note)

    def _check(self, strategy: Strategy) -> LiveCheck:
        ours = self._engine.run(strategy, self._in_range)
        live = replay(self._recording, self._timeline, self._in_range)
        shared = ours.present & live.present & self._comparable(strategy, ours)
        divergent = clashing_days(compare(live.holdings.items(), ours.holdings.items(), shared, self._tolerance)[1])
        count, first = shared.bit_count(), self._timeline.first(divergent)
        if not shared:
            summary = (
                f"{self._name} has no date in the range after warm-up, so nothing shows that v03.json describes it."
            )
        elif divergent:
            held, asked = (describe_allocation(side.target_on(days.first(divergent)) or ()) for side in (live, ours))
            summary = (
                f"{_BLAME}: they differ from {self._name} on {divergent.bit_count():,} of {count:,} sessions. "
                f"On {first} the live strategy held {held}, and v03.json gives {asked}."
            )
        else:
            summary = f"v03.json matches {self._name} on all {count:,} sessions that they share."
        return LiveCheck(bool(shared) and not divergent, count, divergent.bit_count(), first, None, summary)

    def _comparable(self, strategy: Strategy, ours: Decisions) -> Days:
        """The live strategy had older prices than ours, and its last period was unfinished when it was recorded."""
        assert ours.bounds and ours.rebalances is not None
        if ours.bounds.ready is None or not (warm := ours.rebalances & ~days.before(ours.bounds.ready)):
            return 0
        recorded = self._in_range & self._timeline.between(date.min, self._recording.dates[-1].item())
        as_recorded = self._engine.run(strategy, recorded).bounds
        assert as_recorded
        return ours.bounds.finished & as_recorded.finished & ~days.before(days.first(warm))
