"""What livefolio adds to the gate: allowances, further checks, and explanations from its engines' traces."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import TYPE_CHECKING

import pandas as pd
from msgspec.structs import replace

from parity_pipeline import days
from parity_pipeline.causes import Cause
from parity_pipeline.compare.checks import FurtherChecks
from parity_pipeline.compare.differences import Causes, Differences
from parity_pipeline.compare.episodes import Run, leading_runs
from parity_pipeline.compare.explanation import Explanation, ProofOutcome, Strength
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.window import Window
from parity_pipeline.conventions import Conventions
from parity_pipeline.days import Days
from parity_pipeline.engines.engine import Engine
from parity_pipeline.engines.market import Market
from parity_pipeline.livefolio import allowances
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.explain import causes, strength
from parity_pipeline.livefolio.explain.narration import Account, PortNarrator
from parity_pipeline.livefolio.explain.readings import ComparisonPlot, describe_decision
from parity_pipeline.livefolio.explain.revisions import account_of_revision
from parity_pipeline.livefolio.running import evaluators
from parity_pipeline.livefolio.sides import StandIn, StrategySide, V03Side, V04Side
from parity_pipeline.prices.model import Prices

if TYPE_CHECKING:
    from parity_pipeline.diagnose.programs import Measure


def conventions_for(old: Engine, new: Engine) -> Conventions:
    if isinstance(old, V03Side) and isinstance(new, V04Side):
        return PortConventions(old, new)
    if isinstance(old, StrategySide) and isinstance(new, StrategySide):
        return TracedConventions(old, new)
    return StrategyConventions(old, new)


class StrategyConventions(Conventions):
    """Any two engines, with what a strategy file on either side tells of it."""

    def __init__(self, old: Engine, new: Engine) -> None:
        before = old.described if isinstance(old, StandIn) else old
        after = new.described if isinstance(new, StandIn) else new
        self._original = before if isinstance(before, V03Side) else None
        self._port = after if isinstance(after, V04Side) else None

    def window(self, sides: Sides) -> Window:
        if self._original is None:
            return super().window(sides)
        return allowances.described_window(sides, self._original.decisions_behind(sides.old, sides))

    def further_checks(self, sides: Sides) -> FurtherChecks:
        original, port = self._original, self._port
        late_start = live_check = None
        if original and port and port is sides.new_engine:
            old, new = original.decisions_behind(sides.old, sides), port.decisions_behind(sides.new, sides)
            late_start = allowances.late_start(old, new)
        if original and (history := original.live_history):
            live_check = history.check(original, original.file, original.strategy, sides.market, sides.date_range)
        return FurtherChecks(
            late_start=late_start,
            untradable=port.spec.untradable if port else None,
            live_history=live_check,
            not_compared=port.spec.unchecked if port else (),
        )

    def strength(self, sides: Sides, window: Window) -> Strength:
        """The closest call is the old side's, where it has a trace."""
        old, new, market = sides.old_engine, sides.new_engine, sides.market
        traced, unreached = None, []
        if isinstance(new, StrategySide):
            traced = new, new.decisions_behind(sides.new, sides)
            unreached = strength.unreached_branches(traced[1], "v04", window.days)
        if isinstance(old, StrategySide):
            traced = old, old.decisions_behind(sides.old, sides)
            unreached = strength.unreached_branches(traced[1], "v03", window.days) + unreached
        return strength.strength_of(*traced, market, window.days, unreached) if traced else Strength()

    def decisions_on(self, sides: Sides, window: Window, position: int) -> tuple[list[str], list[str]]:
        old, new = super().decisions_on(sides, window, position)
        if isinstance(side := sides.old_engine, StrategySide):
            old = describe_decision(side.decisions_behind(sides.old, sides), side, sides.market, position)
        if isinstance(side := sides.new_engine, StrategySide):
            new = describe_decision(side.decisions_behind(sides.new, sides), side, sides.market, position)
        return old, new

    def known_measures(self, engine: Engine, market: Market) -> Sequence["Measure"]:
        from parity_pipeline.diagnose.programs import Measure

        if not isinstance(engine, StrategySide):
            return ()
        dates = pd.DatetimeIndex(market.timeline.dates.astype("datetime64[ns]"))
        values = engine.engine(market).values
        return [
            Measure(str(feature), engine.file_name, pd.Series(values(feature), dates))
            for feature in dict.fromkeys(engine.features)
        ]


class TracedConventions(StrategyConventions):
    """Two strategies of either version, both run by our engines."""

    def __init__(self, old: StrategySide, new: StrategySide) -> None:
        super().__init__(old, new)
        self._old, self._new = old, new

    def causes(self, sides: Sides, window: Window, differences: Differences) -> Causes:
        old, new = self._decisions(sides)
        features, divergent = evaluators(sides.market).features, differences.divergent
        by_cell = causes.causes_of_cells(old, new, divergent, features, sides.tolerance)
        foreign = causes.days_with_foreign_weights(old, new, divergent, sides.tolerance)
        # Another feature or schedule explains another branch, never weights that no branch has.
        waivable: dict[Cause, Days] = {cause: dates & ~foreign for cause, dates in by_cell.items()}
        return Causes(
            found=self._faults(sides, differences),
            waivable_cells=waivable | {"weights": foreign},
            waivable_dates=causes.causes_of_dates(old, new, differences.dates)["schedule"],
        )

    def explain(self, sides: Sides, window: Window, differences: Differences, most: int | None) -> Explanation:
        faults, account_of = self._faults(sides, differences), self._narrator(sides, window)
        runs, timeline = leading_runs(faults, most), sides.market.timeline
        accounts = [account_of(run) for run in runs]
        episodes = [
            run.as_episode(
                timeline, one.lines, f"In {self._new.file_name}, {'; '.join(one.edits)}." if one.edits else None
            )
            for run, one in zip(runs, accounts, strict=True)
        ]
        blamed = (self._old.label, accounts[0].old_comparison), (self._new.label, accounts[0].new_comparison)
        return Explanation(
            cause=runs[0].cause,
            finding="\n".join(filter(None, (*episodes[0].explanation, episodes[0].edit))),
            faults=faults,
            episodes=episodes,
            plots=[ComparisonPlot(label, comparison) for label, comparison in blamed if comparison],
        )

    def _decisions(self, sides: Sides) -> tuple[Decisions, Decisions]:
        return self._old.decisions_behind(sides.old, sides), self._new.decisions_behind(sides.new, sides)

    def _faults(self, sides: Sides, differences: Differences) -> dict[Cause, Days]:
        old, new = self._decisions(sides)
        if not (old.present and new.present):
            one_sided = differences.sessions
        else:
            one_sided = differences.sessions & days.before(max(days.first(old.present), days.first(new.present)))
        differences = replace(differences, late_start=differences.late_start | one_sided & differences.divergent)
        return causes.causes_of_faults(old, new, differences, evaluators(sides.market).features, sides.tolerance)

    def _narrator(self, sides: Sides, window: Window) -> Callable[[Run], Account]:
        return lambda run: account_of_revision(self._old, self._new, sides, run)


class PortConventions(TracedConventions):
    """A v0.3 strategy and its port."""

    _original: V03Side
    _port: V04Side

    def window(self, sides: Sides) -> Window:
        return allowances.port_window(sides, self._original.decisions_behind(sides.old, sides))

    def differing_dates(self, sides: Sides, window: Window) -> Days:
        old, new = self._original.decisions_behind(sides.old, sides), self._port.decisions_behind(sides.new, sides)
        return allowances.port_dates(old, new, window)

    def prove(
        self,
        *,
        tolerance: float,
        start: date | None,
        end: date | None,
        fails: Callable[[Prices], bool],
        seed: int,
    ) -> ProofOutcome:
        from parity_pipeline.livefolio.proof.verdicts import prove_port  # loads the solver

        strategy, spec = self._original.strategy, self._port.spec
        return prove_port(strategy, spec, tolerance=tolerance, start=start, end=end, fails=fails, seed=seed)

    def _narrator(self, sides: Sides, window: Window) -> Callable[[Run], Account]:
        return PortNarrator(self._original, self._port, sides, window.days).account
