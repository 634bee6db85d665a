"""All that a waiver says, and all that it excused."""

from collections import Counter

from parity_pipeline import days
from parity_pipeline.compare.result import Evidence, PairResult
from parity_pipeline.compare.waivers import WaiverUse
from parity_pipeline.report.wording.phrases import counted, episode_title, listed, one_line, period, share
from parity_pipeline.waiver import Waiver


def all_cells(pair: PairResult) -> int:
    return pair.matched_cells + pair.mismatched_cells + pair.waived_cells


def waiver_title(use: WaiverUse, pair: PairResult) -> str:
    cells = f"{use.cells:,} of {counted(all_cells(pair), 'cell')} ({share(use.cells, all_cells(pair))})"
    dates = f" and {counted(use.dates, 'rebalance date')}" if use.dates else ""
    return f'Waived: {cells}{dates}, because "{one_line(use.waiver.reason)}"'


def waiver_terms(use: WaiverUse, pair: PairResult, evidence: Evidence | None) -> list[str]:
    is_all_its_own = use.cells and use.cells == pair.waived_cells
    assets = f" The waived cells are in {listed(list(evidence.excused.cells))}." if evidence and is_all_its_own else ""
    causes = ", ".join([f"{cause} on {counted(sessions, 'session')}" for cause, sessions in use.causes.items()])
    return [
        f"It excuses differences {_scope(use.waiver)}.",
        f"The waiver itself is valid through {use.waiver.expires}; after that, the same differences fail the pair.",
        f"It excused {counted(use.episode_count, 'episode')}. What really caused them: {causes}.{assets}",
    ]


def excused_episodes(use: WaiverUse, most: int | None, evidence: Evidence | None) -> list[str]:
    """A title for each. A result lists only the first of them, and its evidence has the rest."""
    titles = [episode_title(episode) for episode in use.episodes[:most]]
    if len(titles) == use.episode_count:
        return titles
    later = _later_episodes(use, evidence) if most is None and evidence else []
    return titles + (later or [f"and {use.episode_count - len(titles):,} more"])


def idle_waiver(use: WaiverUse) -> str:
    waiver = use.waiver
    fate = f"expired on {waiver.expires} and excuses nothing" if use.status == "expired" else "matches nothing"
    return f'the waiver "{one_line(waiver.reason)}" {fate} (it is for differences {_scope(waiver)})'


def _scope(waiver: Waiver) -> str:
    cause = f"the cause {waiver.cause}" if waiver.cause else "any cause"
    assets = listed(waiver.assets, 20) if waiver.assets else "any asset"
    return f"from {waiver.start} to {waiver.end}, of {cause}, in {assets}"


def _later_episodes(use: WaiverUse, evidence: Evidence) -> list[str]:
    timeline, left = evidence.old.timeline, Counter(use.causes)
    for episode in use.episodes:
        left[episode.cause] -= episode.sessions
    last_listed = use.episodes[-1].end
    later = evidence.excused.sessions & timeline.between(last_listed, use.waiver.end)
    later &= ~timeline.between(last_listed, last_listed)
    if later.bit_count() != left.total():  # another waiver shares these dates
        return []
    causes = " or ".join(+left)
    return [f"{period(timeline[a], timeline[b], b - a + 1)}: {causes}" for a, b in days.runs(later)]
