"""One pair's entry in a report, and the evidence behind it."""

from collections.abc import Mapping, Sequence
from datetime import date

from msgspec import Struct

from parity_pipeline.calendars import Calendar
from parity_pipeline.causes import Cause
from parity_pipeline.compare.checks import Check, LiveCheck, Verdict
from parity_pipeline.compare.differences import Differences
from parity_pipeline.compare.episodes import Episode
from parity_pipeline.compare.explanation import ClosestCall, Plot, ProofKind, Unreached
from parity_pipeline.compare.impact import Impact
from parity_pipeline.compare.waivers import WaiverUse
from parity_pipeline.compare.weights import Gap
from parity_pipeline.compare.window import Window
from parity_pipeline.days import Days
from parity_pipeline.targets import Targets

_MOST_UNTRADABLE = 5


class Removed(Struct, frozen=True, gc=False):
    """Sessions of the range that are outside the window."""

    warmup: int = 0
    last_bar: int = 0
    unfinished: int = 0


class PairResult(Struct, frozen=True, omit_defaults=True, gc=False, kw_only=True):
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
    finding: str | None
    largest_gap: Gap | None
    waived_cells: int
    removed: Removed
    switches: int
    unreached: Sequence[Unreached]
    closest_call: ClosestCall | None
    error: str | None = None
    sides: tuple[str, str] | None = None  # the old side's label, and the new one's
    about: str | None = None
    sha256: str | None = None
    calendar: str | None = None  # where it is not XNYS
    tolerance: float | None = None  # where it is not the run's
    not_run: Sequence[Check] = ()
    first_fault: date | None = None
    episode_count: int = 0
    episodes: Sequence[Episode] = ()
    impact: Impact | None = None
    cutover: dict[str, float] | None = None
    waived_dates: int = 0
    waivers: Sequence[WaiverUse] = ()
    untradable: Sequence[str] = ()
    live_history: LiveCheck | None = None
    not_compared: Sequence[str] = ()
    clipped_sessions: int = 0
    skipped_sessions: int = 0
    unused_rows: int = 0
    notes: Sequence[str] = ()
    proof: ProofKind | None = None
    proof_reason: str | None = None
    condition: str | None = None
    counterexample: str | None = None  # a path, relative to the out folder


class Evidence(Struct, frozen=True, gc=False, kw_only=True):
    """What charts and frames are drawn from. The traces are left behind, as a fleet's would not fit in memory."""

    calendar: Calendar
    used_prices: bool
    old: Targets
    new: Targets
    window: Window
    standing: Differences
    excused: Differences
    faults: Mapping[Cause, Days]
    plots: Sequence[Plot]


class Checked(Struct, frozen=True, gc=False):
    origin: str
    result: PairResult
    evidence: Evidence | None = None  # None for an error
    counterexample: bytes | None = None


def errored(name: str, origin: str, message: str) -> Checked:
    result = PairResult(
        name=name,
        verdict="error",
        failed_checks=[],
        compare_from=None,
        compare_to=None,
        sessions=0,
        rebalances=0,
        matched_cells=0,
        mismatched_cells=0,
        divergent_sessions=0,
        first_divergence=None,
        cause=None,
        finding=None,
        largest_gap=None,
        waived_cells=0,
        removed=Removed(),
        switches=0,
        unreached=(),
        closest_call=None,
        error=message,
    )
    return Checked(origin, result)


def causeless_findings(pair: PairResult) -> list[str]:
    """Why the checks that do not rest on a difference between the two sides failed."""
    findings = [f"The SDK would not trade it: {reason}." for reason in pair.untradable[:_MOST_UNTRADABLE]]
    if "not_vacuous" in pair.failed_checks and not pair.mismatched_cells:
        why = "no weight above the tolerance was left to compare" if pair.compare_from else "the window is empty"
        findings.append(f"Nothing matched: {why}, so a pass would mean nothing.")
    if pair.live_history and not pair.live_history.agrees:
        findings.append(pair.live_history.summary)
    return findings
