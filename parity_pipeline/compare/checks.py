"""The checks, and the one place where a pair's verdict is settled."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, TypeAlias

from msgspec import Struct

from parity_pipeline.causes import Cause
from parity_pipeline.compare.differences import Differences
from parity_pipeline.compare.weights import WeightComparison
from parity_pipeline.days import Days

Verdict: TypeAlias = Literal["pass", "fail", "error"]
Check: TypeAlias = Literal["weights_agree", "dates_agree", "not_vacuous", "warmup_shared", "tradable", "history_agrees"]


class LiveCheck(Struct, frozen=True, kw_only=True):
    """How the old side compares with the record of the strategy that really ran."""

    agrees: bool
    sessions: int
    divergent_sessions: int
    first_divergence: date | None
    delay_applied: bool | None = None  # the setting that was used, where a delay makes it matter
    cause: Cause | None = None
    summary: str


class FurtherChecks(Struct, frozen=True, gc=False, kw_only=True):
    """What only a known pair of engines can be held to. A check that cannot be made is None."""

    late_start: Days | None = None  # from the new side's first needless skip to its first target
    untradable: Sequence[str] | None = None  # each target that would never become a trade, and why
    live_history: LiveCheck | None = None
    not_compared: Sequence[str] = ()  # what the strategy says that its targets do not show


class Outcome(Struct, frozen=True, gc=False):
    verdict: Verdict
    failed: list[Check]
    not_run: tuple[Check, ...]


def settle(
    standing: Differences, weights: WeightComparison, further: FurtherChecks, *, were_dates_compared: bool
) -> Outcome:
    """`standing` are the differences that no waiver excuses."""
    failed: list[Check] = []
    not_run: list[Check] = []
    if standing.cells:
        failed.append("weights_agree")
    if not were_dates_compared:
        not_run.append("dates_agree")
    elif standing.dates:
        failed.append("dates_agree")
    if not weights.is_substantial:
        failed.append("not_vacuous")
    if further.late_start is None:
        not_run.append("warmup_shared")
    elif standing.late_start:
        failed.append("warmup_shared")
    if further.untradable is None:
        not_run.append("tradable")
    elif further.untradable:
        failed.append("tradable")
    if further.live_history and not further.live_history.agrees:
        failed.append("history_agrees")
    return Outcome("fail" if failed else "pass", failed, tuple(not_run))
