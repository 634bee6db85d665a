"""One side's comparisons and decisions on a date, in words."""

import math

from parity_pipeline import days
from parity_pipeline.assets import describe_allocation
from parity_pipeline.gate.stages import Course
from parity_pipeline.livefolio.decisions import Decisions, Step
from parity_pipeline.livefolio.explain.parting import branch_on, path_on
from parity_pipeline.livefolio.terms import VERSIONS, Side
from parity_pipeline.livefolio.v03.engine import V03Engine
from parity_pipeline.livefolio.v04.engine import V04Engine


def engine_of(course: Course, side: Side) -> V03Engine | V04Engine:
    return course.v03 if side == "v03" else course.v04


def describe_step(step: Step, side: Side, course: Course, position: int) -> str:
    engine, comparison = engine_of(course, side), step.comparison
    left, right = (engine.values(operand).item(position) for operand in (comparison.left, comparison.right))
    digits = next((n for n in range(6, 17) if left == right or f"{left:.{n}g}" != f"{right:.{n}g}"), 17)
    values = " against ".join("no value" if math.isnan(value) else f"{value:.{digits}g}" for value in (left, right))
    if comparison.band and not math.isnan(left + right):
        low, high = engine.edges(comparison.band, right)
        values += f", edges {low:.{digits}g} and {high:.{digits}g}"
        if comparison.remembers:
            was_true, was_false = days.has(step.was_true, position), days.has(step.was_false, position)
            values += ", remembered true" if was_true else ", remembered false" if was_false else ", no memory yet"
    result = "true" if days.has(step.true, position) else "false"
    place = step.place if side == "v03" else f"{step.place}.cond"
    return f"{VERSIONS[side]}: {comparison} is {result}: {values} ({side}.json, {place})"


def describe_decision(history: Decisions, side: Side, course: Course, position: int) -> list[str]:
    """The target in force on a date, and each comparison behind it."""
    version, timeline = VERSIONS[side], course.timeline
    target = history.target_on(position)
    if target is None:
        return [f"{version} has no target on {timeline[position]}."]
    if history.trace is None or history.rebalances is None:
        return [f"{version} holds {describe_allocation(target)}; its engine leaves no trace of why."]
    decided = days.last(history.rebalances & days.before(position + 1))
    branch = branch_on(history.trace, decided)
    assert branch
    return [
        f"{version} holds {describe_allocation(target)}, from {branch.place} at its rebalance on {timeline[decided]}.",
        *(f"  {describe_step(step, side, course, decided)}" for step in path_on(history.trace, decided)),
    ]
