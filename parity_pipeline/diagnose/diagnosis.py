"""Why any two sides differ. A cause is a claim that was tested; if none holds, the failure is `unexplained`."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from parity_pipeline import days
from parity_pipeline.assets import MOST_NAMED
from parity_pipeline.causes import Cause
from parity_pipeline.compare.dates import lone_rebalances
from parity_pipeline.compare.differences import Causes, Differences
from parity_pipeline.compare.episodes import leading_runs
from parity_pipeline.compare.explanation import Explanation
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.window import Window
from parity_pipeline.days import Days
from parity_pipeline.diagnose.programs import Measure
from parity_pipeline.engines.engine import Engine
from parity_pipeline.engines.market import Market

KnownMeasures: TypeAlias = Callable[[Engine, Market], Sequence[Measure]]


def explain(
    sides: Sides, window: Window, differences: Differences, most: int | None, known_measures: KnownMeasures
) -> Explanation:
    faults: dict[Cause, Days] = {"unexplained": differences.sessions}
    timeline = sides.market.timeline
    first = days.first(differences.sessions)
    assets = [asset for asset, dates in differences.cells.items() if days.has(dates, first)][:MOST_NAMED]
    finding = f"They first part on {timeline[first]}" + (f", in {', '.join(assets)}." if assets else ".")
    episodes = [run.as_episode(timeline) for run in leading_runs(faults, most)]
    return Explanation(cause="unexplained", finding=finding, faults=faults, episodes=episodes)


def cause_from_targets(sides: Sides, window: Window, differences: Differences) -> tuple[Cause, str]:
    """The cause and the finding, without running either side again."""
    return "unexplained", ""


def causes_from_targets(sides: Sides, window: Window, differences: Differences) -> Causes:
    return Causes(
        found={"unexplained": differences.sessions},
        waivable_cells={},
        waivable_dates=lone_rebalances(sides.old, sides.new, window),
    )


def measures_on(
    sides: Sides, window: Window, position: int, known_measures: KnownMeasures
) -> tuple[list[str], list[str]]:
    """A few lines for the old side, and a few for the new."""
    return [], []
