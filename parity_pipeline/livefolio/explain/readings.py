"""One side's comparisons and decisions on a date, in words and as curves."""

import math

from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.assets import describe_allocation
from parity_pipeline.compare.explanation import Curve
from parity_pipeline.engines.market import Market
from parity_pipeline.livefolio.decisions import Decisions, Step
from parity_pipeline.livefolio.explain.divergence import branch_on, path_on
from parity_pipeline.livefolio.running import evaluators
from parity_pipeline.livefolio.sides import StrategySide, V04Side
from parity_pipeline.livefolio.terms import Comparison, describe_operand


class ComparisonPlot(Struct, frozen=True, gc=False):
    label: str
    comparison: Comparison

    @property
    def title(self) -> str:
        return f"{self.label}: {self.comparison}"

    def curves(self, market: Market) -> list[Curve]:
        engine, comparison = evaluators(market).v03, self.comparison
        name, level = describe_operand(comparison.right), engine.values(comparison.right)
        curves = [Curve(describe_operand(comparison.left), "value", engine.values(comparison.left))]
        curves.append(Curve(name, "level", level))
        if comparison.band:
            for edge, values in zip(("low", "high"), engine.edges(comparison.band, level), strict=True):
                curves.append(Curve(f"{edge} edge of {comparison.band} around {name}", "edge", values))
        return curves


def describe_step(step: Step, side: StrategySide, market: Market, position: int) -> str:
    engine, comparison = side.engine(market), step.comparison
    left, right = engine.values(comparison.left).item(position), engine.values(comparison.right).item(position)
    digits = _digits_to_tell_apart(left, right)
    values = " against ".join(["no value" if math.isnan(value) else f"{value:.{digits}g}" for value in (left, right)])
    if comparison.band and not math.isnan(left + right):
        low, high = engine.edges(comparison.band, right)
        values += f", edges {low:.{digits}g} and {high:.{digits}g}"
        if comparison.remembers:
            was_true, was_false = days.has(step.was_true, position), days.has(step.was_false, position)
            values += ", remembered true" if was_true else ", remembered false" if was_false else ", no memory yet"
    result = "true" if days.has(step.true, position) else "false"
    place = f"{step.place}.cond" if isinstance(side, V04Side) else step.place
    return f"{side.label}: {comparison} is {result}: {values} ({side.file_name}, {place})"


def describe_decision(decisions: Decisions, side: StrategySide, market: Market, position: int) -> list[str]:
    """The target in force on a date, and each comparison behind it."""
    if not days.has(decisions.present, position):
        return [f"{side.label} has no target on {market.timeline[position]}."]
    decided = last_rebalance(decisions, position)
    branch = branch_on(decisions.trace, decided)
    assert branch
    target, day = describe_allocation(branch.allocation), market.timeline[decided]
    return [
        f"{side.label} holds {target}, from {branch.place} at its rebalance on {day}.",
        *(f"  {describe_step(step, side, market, decided)}" for step in path_on(decisions.trace, decided)),
    ]


def last_rebalance(decisions: Decisions, position: int) -> int:
    return days.last(decisions.rebalances & days.before(position + 1))


def _digits_to_tell_apart(left: float, right: float) -> int:
    for digits in range(6, 17):
        if left == right or f"{left:.{digits}g}" != f"{right:.{digits}g}":
            return digits
    return 17
