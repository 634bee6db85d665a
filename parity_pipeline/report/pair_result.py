"""One pair's entry in a report, and the evidence behind it."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, TypeAlias

from msgspec import Struct

from parity_pipeline.calendars import Timeline
from parity_pipeline.gate.cells import Clash, clashing_days
from parity_pipeline.gate.checks import Check, Judgement
from parity_pipeline.gate.live import LiveCheck
from parity_pipeline.gate.waiving import WaiverUse
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.explain.episodes import Episode, count_runs, leading_runs
from parity_pipeline.livefolio.explain.story import Narrator
from parity_pipeline.livefolio.explain.strength import ClosestCall, Unreached, count_switches, unreached_branches
from parity_pipeline.livefolio.terms import Comparison
from parity_pipeline.waiver import Cause

Verdict: TypeAlias = Literal["pass", "fail", "error"]


class Removed(Struct, frozen=True, gc=False):
    warmup: int
    last_bar: int
    unfinished: int


class PairResult(Struct, omit_defaults=True, gc=False):
    """As in `report.json`, where a field that is at its default is left out."""

    name: str
    verdict: Verdict
    failed_checks: list[Check]
    compare_from: date | None
    compare_to: date | None
    sessions: int
    rebalances: int | None
    matched_cells: int
    mismatched_cells: int
    divergent_sessions: int
    first_divergence: date | None
    cause: Cause | None
    waived_cells: int
    removed: Removed
    switches: int
    unreached: list[Unreached]
    closest_call: ClosestCall | None
    error: str | None = None
    about: str | None = None
    sha256: str | None = None
    not_run: Sequence[Check] = ()
    clipped_sessions: int = 0
    episode_count: int = 0
    episodes: Sequence[Episode] = ()
    waived_dates: int = 0
    waivers: Sequence[WaiverUse] = ()
    live_history: LiveCheck | None = None
    not_compared: Sequence[str] = ()
    proof: Literal["proved", "unknown"] | None = None
    proof_reason: str | None = None


class Evidence(Struct, gc=False):
    """What charts and frames are drawn from. The traces are left behind, as a fleet's would not fit in memory."""

    timeline: Timeline
    old: Decisions
    new: Decisions
    judgement: Judgement
    deciding: Comparison | None = None


class Checked(Struct, gc=False):
    origin: str
    result: PairResult
    evidence: Evidence | None


def errored(name: str, origin: str, message: str) -> Checked:
    result = PairResult(name, "error", [], None, None, 0, 0, 0, 0, 0, None, None, 0, Removed(0, 0, 0), 0, [], None)
    result.error = message
    return Checked(origin, result, None)


def summarise(
    name: str, origin: str, timeline: Timeline, old: Decisions, new: Decisions, judgement: Judgement
) -> Checked:
    window, divergent = judgement.window, clashing_days(judgement.clashes)
    result = PairResult(
        name=name,
        verdict="fail" if judgement.failed else "pass",
        failed_checks=judgement.failed,
        compare_from=timeline.first(window.days),
        compare_to=timeline.last(window.days),
        sessions=judgement.sessions,
        rebalances=judgement.rebalances,
        matched_cells=judgement.matched,
        mismatched_cells=_count_cells(judgement.clashes),
        divergent_sessions=divergent.bit_count(),
        first_divergence=timeline.first(divergent),
        cause=judgement.cause if judgement.faults else None,
        waived_cells=_count_cells(judgement.excused),
        removed=Removed(window.warmup.bit_count(), window.last_bar.bit_count(), window.unfinished.bit_count()),
        switches=count_switches(old, window.days),
        unreached=unreached_branches(old, "v03", window.days) + unreached_branches(new, "v04", window.days),
        closest_call=None,
        not_run=judgement.not_run or (),
        clipped_sessions=window.clipped.bit_count(),
        waived_dates=judgement.excused_dates.bit_count(),
        waivers=judgement.waivers,
    )
    kept = Decisions(old.present, old.holdings, old.rebalances), Decisions(new.present, new.holdings, new.rebalances)
    return Checked(origin, result, Evidence(timeline, *kept, judgement))


def add_episodes(checked: Checked, narrator: Narrator, most: int | None) -> None:
    assert checked.evidence
    faults = checked.evidence.judgement.faults
    checked.result.episode_count = count_runs(faults)
    checked.result.episodes = [narrator.tell(run) for run in leading_runs(faults, most)]
    checked.evidence.deciding = narrator.deciding or checked.evidence.deciding


def _count_cells(clashes: Sequence[Clash]) -> int:
    return sum([len(clash.assets) * clash.days.bit_count() for clash in clashes]) if clashes else 0
