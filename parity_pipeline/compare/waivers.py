"""Taking what waivers excuse out of a pair's differences."""

from collections.abc import Sequence
from datetime import date
from itertools import islice
from typing import Literal

from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.calendars import Timeline
from parity_pipeline.compare.differences import Causes, Differences
from parity_pipeline.compare.episodes import Episode, all_runs, count_runs
from parity_pipeline.compare.weights import Cells, count_cells
from parity_pipeline.waiver import Waiver

_MOST_EPISODES = 50  # listed for each waiver


class WaiverUse(Struct, frozen=True, gc=False, kw_only=True):
    waiver: Waiver
    status: Literal["applied", "unused", "expired"]
    cells: int = 0
    dates: int = 0
    causes: dict[str, int] = {}  # the excused sessions, by their real cause
    episode_count: int = 0
    episodes: tuple[Episode, ...] = ()


class Waived(Struct, frozen=True, gc=False, kw_only=True):
    standing: Differences
    excused: Differences
    uses: tuple[WaiverUse, ...]


def apply_waivers(
    waivers: Sequence[Waiver], differences: Differences, causes: Causes, timeline: Timeline, as_of: date
) -> Waived:
    """The first waiver that covers a difference takes it."""
    standing, uses = differences, []
    for waiver in waivers:
        if as_of > waiver.expires:
            uses.append(WaiverUse(waiver=waiver, status="expired"))
            continue
        covered = _covered(waiver, standing, causes, timeline)
        uses.append(_use(waiver, covered, causes, timeline))
        standing = _without(standing, covered)
    return Waived(standing=standing, excused=_without(differences, standing), uses=tuple(uses))


def _covered(waiver: Waiver, differences: Differences, causes: Causes, timeline: Timeline) -> Differences:
    period = timeline.between(waiver.start, waiver.end)
    scope = period & causes.waivable_cells.get(waiver.cause, 0) if waiver.cause else period
    cells = {
        asset: dates & scope
        for asset, dates in differences.cells.items()
        if dates & scope and (not waiver.assets or asset in waiver.assets)
    }
    excuses_dates = waiver.cause == "schedule" and not waiver.assets
    return Differences(cells=cells, dates=differences.dates & causes.waivable_dates & period if excuses_dates else 0)


def _without(whole: Differences, part: Differences) -> Differences:
    cells: Cells = {asset: left for asset, dates in whole.cells.items() if (left := dates & ~part.cells.get(asset, 0))}
    return Differences(cells=cells, dates=whole.dates & ~part.dates, late_start=whole.late_start & ~part.late_start)


def _use(waiver: Waiver, covered: Differences, causes: Causes, timeline: Timeline) -> WaiverUse:
    excused = {cause: own for cause, dates in causes.found.items() if (own := dates & covered.sessions)}
    return WaiverUse(
        waiver=waiver,
        status="applied" if covered else "unused",
        cells=count_cells(covered.cells),
        dates=covered.dates.bit_count(),
        causes={
            cause: excused[cause].bit_count() for cause in sorted(excused, key=lambda one: days.first(excused[one]))
        },
        episode_count=count_runs(excused),
        episodes=tuple(run.as_episode(timeline) for run in islice(all_runs(excused), _MOST_EPISODES)),
    )
