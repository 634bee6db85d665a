"""The narrowest waivers that cover what no port can avoid."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise

from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.calendars import Timeline
from parity_pipeline.causes import Cause
from parity_pipeline.compare.differences import Causes, Differences
from parity_pipeline.days import Days
from parity_pipeline.waiver import Waiver

# Any other cause is a fault of the port.
_UNAVOIDABLE: tuple[Cause, ...] = ("schedule", "band_memory", "missing_bar")
_MOST_FOR_A_CAUSE = 20


class Consent(Struct, frozen=True):
    """The user's leave to write waivers."""

    reason: str
    expires: date


def narrowest_waivers(differences: Differences, causes: Causes, timeline: Timeline, consent: Consent) -> list[Waiver]:
    """One for each episode, in date order. They leave out whatever an edit could mend."""
    waivers = []
    for cause in _UNAVOIDABLE:
        with_cells = differences.divergent & causes.waivable_cells.get(cause, 0)
        lone_rebalances = differences.dates & causes.waivable_dates if cause == "schedule" else 0
        for first, last in _periods(with_cells | lone_rebalances):
            period = days.span(first, last)
            assets = sorted(asset for asset, dates in differences.cells.items() if dates & with_cells & period)
            waivers.append(
                Waiver(
                    reason=consent.reason,
                    start=timeline[first],
                    end=timeline[last],
                    expires=consent.expires,
                    assets=None if lone_rebalances & period else tuple(assets),  # with assets, it excuses no date
                    cause=cause,
                )
            )
    return sorted(waivers, key=lambda waiver: waiver.start)


def _periods(dates: Days) -> Iterator[tuple[int, int]]:
    """The unbroken runs. Where there are too many to read, those closest together are joined."""
    runs = list(days.runs(dates))
    gaps = sorted((after[0] - before[1] for before, after in pairwise(runs)), reverse=True)
    widest_joined = gaps[_MOST_FOR_A_CAUSE - 1] if len(runs) > _MOST_FOR_A_CAUSE else 0
    start = None
    for index, (first, last) in enumerate(runs, 1):
        start = first if start is None else start
        if index == len(runs) or runs[index][0] - last > widest_joined:
            yield start, last
            start = None
