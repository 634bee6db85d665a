"""What is known of a pair of engines. Of any two, only what their targets show and what running them again does."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import TYPE_CHECKING

from parity_pipeline.assets import describe_allocation
from parity_pipeline.compare.checks import FurtherChecks
from parity_pipeline.compare.dates import differing_dates
from parity_pipeline.compare.differences import Causes, Differences
from parity_pipeline.compare.explanation import Explanation, ProofOutcome, Strength
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.window import Window, unclipped_window
from parity_pipeline.days import Days, has
from parity_pipeline.engines.engine import Engine
from parity_pipeline.engines.market import Market
from parity_pipeline.prices.model import Prices
from parity_pipeline.targets import Targets

if TYPE_CHECKING:  # the diagnosis is imported only where there is something to diagnose
    from parity_pipeline.diagnose.programs import Measure


class Conventions:
    """A known family of engines overrides these to add allowances, further checks, and explanations from traces."""

    def window(self, sides: Sides) -> Window:
        return unclipped_window(sides)

    def differing_dates(self, sides: Sides, window: Window) -> Days | None:
        """None where the sides do not say enough to tell."""
        return differing_dates(sides.old, sides.new, window)

    def further_checks(self, sides: Sides) -> FurtherChecks:
        return FurtherChecks()

    def causes(self, sides: Sides, window: Window, differences: Differences) -> Causes:
        """For waivers. These can change a verdict, so they never come from looking inside a function."""
        from parity_pipeline.diagnose import diagnosis

        return diagnosis.causes_from_targets(sides, window, differences)

    def explain(self, sides: Sides, window: Window, differences: Differences, most: int | None) -> Explanation:
        """Tells the first `most` episodes, and the first of each cause."""
        from parity_pipeline.diagnose import diagnosis

        return diagnosis.explain(sides, window, differences, most, self.known_measures)

    def strength(self, sides: Sides, window: Window) -> Strength:
        return Strength()

    def decisions_on(self, sides: Sides, window: Window, position: int) -> tuple[list[str], list[str]]:
        """Each side's target on one session, and what lies behind it."""
        from parity_pipeline.diagnose import diagnosis

        old, new = diagnosis.measures_on(sides, window, position, self.known_measures)
        return (
            [describe_holding(sides.old_engine.label, sides.old, position), *(f"  {line}" for line in old)],
            [describe_holding(sides.new_engine.label, sides.new, position), *(f"  {line}" for line in new)],
        )

    def known_measures(self, engine: Engine, market: Market) -> Sequence["Measure"]:
        """What a side computes from the prices, where that is known without looking inside it."""
        return ()

    def prove(
        self,
        *,
        tolerance: float,
        start: date | None,
        end: date | None,
        fails: Callable[[Prices], bool],
        seed: int,
    ) -> ProofOutcome:
        """`fails` runs the gate on other prices."""
        return ProofOutcome("unknown", "nothing is known of a side's logic; `parity fuzz` tries it on other prices")


def describe_holding(label: str, side: Targets, position: int) -> str:
    if not has(side.present, position):
        return f"{label} has no target on {side.timeline[position]}."
    return f"{label} holds {describe_allocation(side.on(position))}."
