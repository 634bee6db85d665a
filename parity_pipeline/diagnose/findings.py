"""Trying the causes in their order, and telling the first that holds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline.causes import Cause
from parity_pipeline.compare.episodes import leading_runs
from parity_pipeline.compare.explanation import Explanation, Plot
from parity_pipeline.compare.sides import Sides
from parity_pipeline.days import Days
from parity_pipeline.diagnose.discrepancy import Discrepancy, share_removed
from parity_pipeline.diagnose.observations import episode_lines, what_was_seen
from parity_pipeline.diagnose.phrases import counted
from parity_pipeline.diagnose.remedies import remedies
from parity_pipeline.diagnose.search import Account, Search

if TYPE_CHECKING:
    from parity_pipeline.diagnose.questioning import Answer, Questioning

_RULED_OUT = (
    "None of these accounts for it: a late start, missing rows, other assets, a factor, drift, rounding, a delay, "
    "another schedule, a replaced allocation."
)


class Diagnosis(Struct, frozen=True):
    cause: Cause
    lines: Sequence[str]
    faults: dict[Cause, Days]
    plots: Sequence[Plot] = ()


def explanation_of(found: Discrepancy, sides: Sides, programs: "Questioning | None", most: int | None) -> Explanation:
    diagnosis = diagnose(found, programs)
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


def diagnose(found: Discrepancy, programs: "Questioning | None") -> Diagnosis:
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


def _with_measure_behind(diagnosis: Diagnosis | None, programs: "Questioning") -> Diagnosis | None:
    """A constant factor may come from a deviation's divisor, and a lag that leaves a rest from one stale measure."""
    if diagnosis is None:
        return None
    is_partial_delay = diagnosis.cause == "delay" and "unexplained" in diagnosis.faults
    if (diagnosis.cause == "scale" or is_partial_delay) and (answer := programs.feature()):
        return replace(diagnosis, lines=[*diagnosis.lines, answer.text], plots=answer.plots)
    return diagnosis


def _answered(answer: "Answer | None", found: Discrepancy) -> Diagnosis | None:
    return Diagnosis(answer.cause, [answer.text], {answer.cause: found.sessions}, answer.plots) if answer else None


def _told(account: Account | None, search: Search) -> Diagnosis | None:
    if account is None:
        return None
    lines = [step.text for step in account.steps]
    lines += search.plain_facts() if account.is_by_pattern else [_outcome(account)]
    return Diagnosis(account.cause, lines, account.faults)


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
def _unexplained(found: Discrepancy, search: Search, obstacles: Sequence[str]) -> Diagnosis:
    lines = [*what_was_seen(found), *search.plain_facts(), _RULED_OUT, *obstacles]
    return Diagnosis("unexplained", lines, {"unexplained": found.sessions})


def _repeats_an_option(remedy: str, finding: str) -> bool:
    return any(f"{option} " in remedy and f"{option} " in finding for option in ("--from", "--to"))
