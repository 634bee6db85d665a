"""Why any two sides differ. A cause is a claim that was tested; if none holds, the failure is `unexplained`."""

from importlib import import_module
from importlib.util import find_spec
from typing import cast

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
from parity_pipeline.diagnose.inquiry import KnownMeasures, inquiry_into, plot_of
from parity_pipeline.diagnose.programs import Finding, Inquiry, unrepeatable


def explain(
    sides: Sides, window: Window, differences: Differences, most: int | None, known_measures: KnownMeasures
) -> Explanation:
    inquiry = inquiry_into(sides, window, differences.divergent, known_measures)
    found = _ask(inquiry) if inquiry and differences.cells else None
    cause = cast(Cause, found.cause) if found else "unexplained"
    faults: dict[Cause, Days] = {cause: differences.sessions}
    timeline = sides.market.timeline
    first = days.first(differences.sessions)
    assets = [asset for asset, dates in differences.cells.items() if days.has(dates, first)][:MOST_NAMED]
    finding = f"They first part on {timeline[first]}" + (f", in {', '.join(assets)}." if assets else ".")
    episodes = [run.as_episode(timeline) for run in leading_runs(faults, most)]
    plots = [
        plot_of(one, label, sides.market)
        for one, label in zip(found.measures if found else (), sides.labels, strict=False)
    ]
    return Explanation(
        cause=cause, finding=found.text if found else finding, faults=faults, episodes=episodes, plots=plots
    )


def _ask(inquiry: Inquiry) -> Finding | None:
    if sentence := unrepeatable(inquiry):
        return Finding("unexplained", sentence)
    for name in ("look_ahead", "feature", "rules"):
        module = f"parity_pipeline.diagnose.{name}"
        if find_spec(module) and (found := import_module(module).find(inquiry)):
            return cast(Finding, found)
    return None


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
