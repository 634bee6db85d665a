"""Telling an episode of two strategies that are not a v0.3 strategy and its port: two revisions of one, say."""

from parity_pipeline import days
from parity_pipeline.compare.episodes import Run
from parity_pipeline.compare.sides import Sides
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.explain.divergence import path_on
from parity_pipeline.livefolio.explain.narration import Account
from parity_pipeline.livefolio.explain.readings import describe_decision, last_rebalance
from parity_pipeline.livefolio.sides import StrategySide
from parity_pipeline.livefolio.terms import Comparison


def account_of_revision(old_side: StrategySide, new_side: StrategySide, sides: Sides, run: Run) -> Account:
    old, new = old_side.decisions_behind(sides.old, sides), new_side.decisions_behind(sides.new, sides)
    timeline, lines = sides.market.timeline, []
    if run.cause == "late_start":
        later, decisions = (old_side, old) if days.has(new.present, run.first) else (new_side, new)
        first = timeline.first(decisions.present)
        until = f"until {first}; --from {first} leaves the earlier dates out" if first else "on any date"
        lines.append(f"{later.label} has no target {until}.")
    elif run.cause == "schedule":
        lone = days.last((old.rebalances ^ new.rebalances) & days.before(run.first + 1))
        does, does_not = (old_side, new_side) if days.has(old.rebalances, lone) else (new_side, old_side)
        lines.append(f"{does.label} rebalances on {timeline[lone]} and {does_not.label} does not.")
    lines += describe_decision(old, old_side, sides.market, run.first)
    lines += describe_decision(new, new_side, sides.market, run.first)
    before, after = _path(old, run.first), _path(new, run.first)
    return Account(lines, [], _first_unshared(before, after), _first_unshared(after, before))


def _path(decisions: Decisions, position: int) -> list[tuple[Comparison, bool]]:
    """Each comparison behind the target in force, with its result."""
    if not days.has(decisions.present, position):
        return []
    decided = last_rebalance(decisions, position)
    return [(step.comparison, days.has(step.true, decided)) for step in path_on(decisions.trace, decided)]


def _first_unshared(own: list[tuple[Comparison, bool]], other: list[tuple[Comparison, bool]]) -> Comparison | None:
    return next((comparison for comparison, result in own if (comparison, result) not in other), None)
