"""Why any two sides differ. A cause is a claim that was tested; if none holds, the failure is `unexplained`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline import days
from parity_pipeline.causes import Cause
from parity_pipeline.compare.dates import lone_rebalances
from parity_pipeline.compare.differences import Causes, Differences
from parity_pipeline.compare.episodes import leading_runs
from parity_pipeline.compare.explanation import Explanation, Plot
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.weights import matches
from parity_pipeline.compare.window import Window
from parity_pipeline.days import Days
from parity_pipeline.diagnose.discrepancy import Correction, Discrepancy, share_removed
from parity_pipeline.diagnose.observations import episode_lines, what_was_seen
from parity_pipeline.diagnose.phrases import counted
from parity_pipeline.diagnose.remedies import remedies
from parity_pipeline.diagnose.search import Account, Search
from parity_pipeline.engines.program import ProgramEngine

if TYPE_CHECKING:
    from parity_pipeline.diagnose.inquiry import KnownMeasures
    from parity_pipeline.diagnose.questioning import Answer, Questioning

_RULED_OUT = (
    "None of these accounts for it: a late start, missing rows, other assets, a factor, drift, rounding, a delay, "
    "another schedule, a replaced allocation."
)


class _Diagnosis(Struct, frozen=True):
    cause: Cause
    lines: Sequence[str]
    faults: dict[Cause, Days]
    plots: Sequence[Plot] = ()


def explain(
    sides: Sides, window: Window, differences: Differences, most: int | None, known_measures: "KnownMeasures"
) -> Explanation:
    """Tells the first `most` episodes, and the first of each cause. Functions and commands are run again."""
    found = Discrepancy.of(sides, window, differences)
    diagnosis = _diagnose(found, _questioning(sides, window, found.divergent, known_measures))
    with np.errstate(all="ignore"):
        told = "\n".join(diagnosis.lines)
        options = [line for line in remedies(found, sides) if not _repeats_an_option(line, told)]
        runs = leading_runs(diagnosis.faults, most)
        episodes = [run.as_episode(found.timeline, episode_lines(found, run)) for run in runs]
    return Explanation(
        cause=diagnosis.cause,
        finding="\n".join([told, *options]),
        faults=diagnosis.faults,
        episodes=episodes,
        plots=diagnosis.plots,
    )


def cause_from_targets(sides: Sides, window: Window, differences: Differences) -> tuple[Cause, str]:
    """The cause and the finding, without running either side again."""
    diagnosis = _diagnose(Discrepancy.of(sides, window, differences), None)
    return diagnosis.cause, " ".join(" ".join(diagnosis.lines).split("\n"))


def causes_from_targets(sides: Sides, window: Window, differences: Differences) -> Causes:
    """For waivers. A cause may excuse only the sessions on which its own correction leaves no mismatch."""
    schedule_dates = lone_rebalances(sides.old, sides.new, window)
    if not differences:
        return Causes(found={}, waivable_cells={}, waivable_dates=schedule_dates)
    search = Search(Discrepancy.of(sides, window, differences))
    account = search.before_feature() or search.after_feature()
    if account is None:
        return Causes(found={"unexplained": differences.sessions}, waivable_cells={}, waivable_dates=schedule_dates)
    waivable: dict[Cause, Days] = {}
    for step in account.steps:
        waivable[step.cause] = waivable.get(step.cause, 0) | _removed_alone(step, account.steps[0].before)
    return Causes(found=account.faults, waivable_cells=waivable, waivable_dates=schedule_dates)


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


def _diagnose(found: Discrepancy, programs: "Questioning | None") -> _Diagnosis:
    search = Search(found)
    if programs is None:
        return _told(search.before_feature() or search.after_feature(), search) or _unexplained(found, search, ())
    return (
        _answered(programs.first_questions(), found)
        or _with_measure_behind(_told(search.before_feature(), search), programs)
        or _answered(programs.feature(), found)
        or _told(search.after_feature(), search)
        or _answered(programs.rules(), found)
        or _unexplained(found, search, programs.obstacles)
    )


def _with_measure_behind(diagnosis: _Diagnosis | None, programs: "Questioning") -> _Diagnosis | None:
    """A constant factor often comes from a measure, as from a deviation's divisor. The cause stays `scale`."""
    if diagnosis and diagnosis.cause == "scale" and (answer := programs.feature()):
        return replace(diagnosis, lines=[*diagnosis.lines, answer.text], plots=answer.plots)
    return diagnosis


def _answered(answer: "Answer | None", found: Discrepancy) -> _Diagnosis | None:
    return _Diagnosis(answer.cause, [answer.text], {answer.cause: found.sessions}, answer.plots) if answer else None


def _told(account: Account | None, search: Search) -> _Diagnosis | None:
    if account is None:
        return None
    lines = [step.text for step in account.steps]
    lines += search.plain_facts() if account.is_by_pattern else [_outcome(account)]
    return _Diagnosis(account.cause, lines, account.faults)


def _outcome(account: Account) -> str:
    found, left = account.steps[0].before, account.left
    allowing = "Allowing for both" if len(account.steps) > 1 else "Allowing for that"
    if not left.sessions:
        return f"{allowing}, they agree."
    if not left.cells:
        count, first = counted(left.dates.bit_count(), "date"), left.timeline.first(left.dates)
        return f"{allowing}, the weights agree; rows or rebalances still differ on {count}, first on {first}."
    share = int(100 * share_removed(found, left))
    return f"{allowing}, {share}% of the mismatches go; the rest begin on {left.timeline.first(left.divergent)}."


@np.errstate(all="ignore")
def _unexplained(found: Discrepancy, search: Search, obstacles: Sequence[str]) -> _Diagnosis:
    lines = [*what_was_seen(found), *search.plain_facts(), _RULED_OUT, *obstacles]
    return _Diagnosis("unexplained", lines, {"unexplained": found.sessions})


def _repeats_an_option(remedy: str, finding: str) -> bool:
    return any(f"{option} " in remedy and f"{option} " in finding for option in ("--from", "--to"))


def _removed_alone(step: Correction, given: Discrepancy) -> Days:
    """The sessions whose mismatches it removes with no help from a correction before it."""
    removed = step.before.divergent & ~step.after.divergent & given.divergent
    if step.before is given:
        return removed
    for asset, dates in given.cells.items():
        removed &= ~(dates ^ step.before.cells.get(asset, 0))
    for before, now in ((given.old, step.before.old), (given.new, step.before.new)):
        assets = tuple(sorted({*given.assets, *step.before.assets}))
        for block in given.in_blocks(removed) if before is not now else ():
            is_changed = ~matches(before.weights(block, assets), now.weights(block, assets), 0).all(axis=1)
            removed &= ~days.from_positions(block[is_changed])
    return removed
