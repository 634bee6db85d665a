"""Where two sides differ, and what is known of why."""

from collections.abc import Mapping

from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.causes import Cause
from parity_pipeline.compare.weights import Cells
from parity_pipeline.days import Days


class Differences(Struct, frozen=True, gc=False, kw_only=True):
    cells: Cells  # mismatched
    dates: Days = 0  # a daily side has no row, or only one side rebalances
    late_start: Days = 0  # the new side waits for longer than its allowance

    def __bool__(self) -> bool:
        return bool(self.cells or self.dates or self.late_start)

    @property
    def divergent(self) -> Days:
        """The sessions with a mismatched cell."""
        return days.union(self.cells.values())

    @property
    def sessions(self) -> Days:
        """The sessions with a difference of any kind."""
        return self.divergent | self.dates | self.late_start


NO_DIFFERENCES = Differences(cells={})


class Causes(Struct, frozen=True, gc=False, kw_only=True):
    """What waivers need to know of some differences."""

    found: Mapping[Cause, Days]  # each differing session, under its one cause
    waivable_cells: Mapping[Cause, Days]  # the sessions whose cells a waiver that names the cause may excuse
    waivable_dates: Days  # those of the differing dates that come from the schedules
