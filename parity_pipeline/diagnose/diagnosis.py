"""Why any two sides differ. A cause is a claim that was tested; if none holds, the failure is `unexplained`.

Every run imports this module, and most runs pass, so the causes themselves are imported only after a failure.
"""

from typing import TYPE_CHECKING

from parity_pipeline.causes import Cause
from parity_pipeline.compare.dates import lone_rebalances
from parity_pipeline.compare.differences import Causes, Differences
from parity_pipeline.compare.explanation import Explanation
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.window import Window
from parity_pipeline.days import Days
from parity_pipeline.engines.program import ProgramEngine

if TYPE_CHECKING:
    from parity_pipeline.diagnose.inquiry import KnownMeasures
    from parity_pipeline.diagnose.questioning import Questioning


def explain(
    sides: Sides, window: Window, differences: Differences, most: int | None, known_measures: "KnownMeasures"
) -> Explanation:
    """Tells the first `most` episodes, and the first of each cause. Functions and commands are run again."""
    from parity_pipeline.diagnose.discrepancy import Discrepancy
    from parity_pipeline.diagnose.findings import explanation_of

    found = Discrepancy.of(sides, window, differences)
    return explanation_of(found, sides, _questioning(sides, window, found.divergent, known_measures), most)


def cause_from_targets(sides: Sides, window: Window, differences: Differences) -> tuple[Cause, str]:
    """The cause, and the finding on one line, without running either side again."""
    from parity_pipeline.diagnose.discrepancy import Discrepancy
    from parity_pipeline.diagnose.findings import diagnose

    diagnosis = diagnose(Discrepancy.of(sides, window, differences), programs=None)
    return diagnosis.cause, " ".join(diagnosis.lines).replace("\n", " ")


def causes_from_targets(sides: Sides, window: Window, differences: Differences) -> Causes:
    """For waivers. These can change a verdict, so neither side is run again."""
    dates = lone_rebalances(sides.old, sides.new, window)
    if not differences:
        return Causes(found={}, waivable_cells={}, waivable_dates=dates)
    from parity_pipeline.diagnose.discrepancy import Discrepancy
    from parity_pipeline.diagnose.search import Search
    from parity_pipeline.diagnose.waivable import waivable_sessions

    search = Search(Discrepancy.of(sides, window, differences))
    if account := search.before_feature() or search.after_feature():
        return Causes(found=account.faults, waivable_cells=waivable_sessions(account), waivable_dates=dates)
    return Causes(found={"unexplained": differences.sessions}, waivable_cells={}, waivable_dates=dates)


def measures_on(
    sides: Sides, window: Window, position: int, known_measures: "KnownMeasures"
) -> tuple[list[str], list[str]]:
    """A few lines for the old side, and a few for the new."""
    programs = _questioning(sides, window, 0, known_measures)
    return programs.measures_on(position) if programs else ([], [])


def _questioning(
    sides: Sides, window: Window, divergent: Days, known_measures: "KnownMeasures"
) -> "Questioning | None":
    if not any(isinstance(engine, ProgramEngine) for engine in (sides.old_engine, sides.new_engine)):
        return None
    from parity_pipeline.diagnose.questioning import Questioning  # loads all that looks inside a function

    return Questioning(sides, window, divergent, known_measures)
