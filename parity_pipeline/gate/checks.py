"""The four checks, on two target histories and their window."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, TypeAlias

from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.calendars import Timeline
from parity_pipeline.days import Days
from parity_pipeline.gate.causes import alien_days, causes_of_cells, causes_of_dates
from parity_pipeline.gate.cells import Clash, clashing_days, compare
from parity_pipeline.gate.waiving import Excuser, WaiverUse
from parity_pipeline.gate.window import Window
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.features import DatedFeatures
from parity_pipeline.waiver import CAUSES, Cause, Waiver

Check: TypeAlias = Literal["weights_agree", "dates_agree", "not_vacuous", "warmup_shared", "history_agrees"]


class Judgement(Struct, gc=False):
    window: Window
    failed: list[Check]
    not_run: list[Check]
    sessions: int
    rebalances: int | None
    matched: int
    clashes: list[Clash]
    faults: dict[Cause, Days]  # every date that fails a check, under one cause
    excused: Sequence[Clash] = ()
    excused_dates: Days = 0
    waivers: Sequence[WaiverUse] = ()

    @property
    def cause(self) -> Cause | None:
        return min(self.faults, key=lambda cause: days.first(self.faults[cause]), default=None)


def judge(
    old: Decisions,
    new: Decisions,
    window: Window,
    tolerance: float,
    market: DatedFeatures | None = None,
    waivers: tuple[Sequence[Waiver], Timeline, date] | None = None,
) -> Judgement:
    both = old.present & new.present & window.days
    matched, clashes = compare(old.holdings.items(), new.holdings.items(), both, tolerance)
    rebalances = None
    not_run: list[Check] = []
    if old.rebalances is not None and new.rebalances is not None:
        rebalances = (old.rebalances & new.rebalances & window.days).bit_count()
    result = Judgement(window, [], not_run, both.bit_count(), rebalances, matched, clashes, {})
    differing, late = _differing_dates(old, new, window), _late_start(old, new)
    by_cell = causes_of_cells(old, new, clashes, market, tolerance) if clashes else {}
    by_date = causes_of_dates(old, new, differing) if differing else {}
    if waivers:
        excuser = Excuser(*waivers)
        result.clashes, result.excused = excuser.cells(clashes, by_cell, alien_days(old, clashes, tolerance))
        result.excused_dates, result.waivers = excuser.dates(by_date.get("schedule", 0)), excuser.uses
        differing ^= result.excused_dates
    if window.clipped and window.clips_too_much:
        by_date["late_start"] = window.clipped & window.warmup
        by_date["missing_bar"] = by_date.get("missing_bar", 0) | window.clipped & window.last_bar
        differing |= window.clipped

    if result.clashes:
        result.failed.append("weights_agree")
    if differing:
        result.failed.append("dates_agree")
    elif rebalances is None:
        not_run.append("dates_agree")
    if not matched:
        result.failed.append("not_vacuous")
    if late:
        result.failed.append("warmup_shared")
    elif late is None:
        not_run.append("warmup_shared")

    if result.failed:
        divergent, taken = clashing_days(result.clashes), 0
        for cause in CAUSES:
            own = by_cell.get(cause, 0) & divergent | by_date.get(cause, 0) & differing
            if own := (own | (late or 0) if cause == "late_start" else own) & ~taken:
                result.faults[cause] = own
                taken |= own
    return result


def _differing_dates(old: Decisions, new: Decisions, window: Window) -> Days:
    differing = (old.present ^ new.present) & window.days
    if not window.days or old.rebalances is None or new.rebalances is None:
        return differing
    differing |= (old.rebalances ^ new.rebalances) & window.days
    if new.scheduled is not None:
        # Before the window too, or a slower schedule would pass for warm-up.
        start = days.first(old.bounds.trading_days if old.bounds and old.trace else old.present)
        differing |= (old.rebalances ^ new.scheduled) & days.span(start, days.first(window.days) - 1)
    return differing


def _late_start(old: Decisions, new: Decisions) -> Days | None:
    """The dates from v0.4's first needless skip to its first target; None if that cannot be known."""
    if old.bounds is None or new.scheduled is None or new.rebalances is None:
        return None
    if old.bounds.ready is None:
        return 0
    skipped = (new.scheduled ^ new.rebalances) >> old.bounds.ready << old.bounds.ready
    return skipped and days.span(days.first(skipped), max(days.first(new.present) - 1, days.last(skipped)))
