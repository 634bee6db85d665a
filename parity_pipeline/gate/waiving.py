"""Taking what waivers excuse out of a pair's differences."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from msgspec import Struct

from parity_pipeline.calendars import Timeline
from parity_pipeline.days import Days
from parity_pipeline.gate.cells import Clash
from parity_pipeline.waiver import Cause, Waiver


class WaiverUse(Struct, gc=False):
    waiver: Waiver
    status: Literal["applied", "unused", "expired"]
    cells: int = 0
    dates: int = 0


class Excuser:
    """The first waiver that covers a difference takes it."""

    def __init__(self, waivers: Sequence[Waiver], timeline: Timeline, as_of: date) -> None:
        self.uses = [WaiverUse(waiver, "expired" if as_of > waiver.expires else "unused") for waiver in waivers]
        self._scopes = [
            (use, timeline.between(use.waiver.start, use.waiver.end)) for use in self.uses if use.status != "expired"
        ]

    def cells(self, clashes: list[Clash], causes: dict[Cause, Days], alien: Days) -> tuple[list[Clash], list[Clash]]:
        """The clashes that stand, and those excused. `alien` dates hold weights that v0.3 never asks for."""
        standing: list[Clash] = []
        excused: list[Clash] = []
        for clash in clashes:
            for asset in clash.assets:
                left = clash.days
                for use, scope in self._scopes:
                    cause = use.waiver.cause
                    if use.waiver.assets and asset not in use.waiver.assets:
                        continue
                    # Another feature or schedule explains another branch, never weights that no branch has.
                    fits = -1 if cause is None else alien if cause == "weights" else causes.get(cause, 0) & ~alien
                    taken = left & scope & fits
                    if taken:
                        use.status, use.cells = "applied", use.cells + taken.bit_count()
                        left ^= taken
                for found, on in ((standing, left), (excused, clash.days ^ left)):
                    if on:
                        found.append(Clash(clash.old, clash.new, (asset,), on))
        return standing, excused

    def dates(self, differing: Days) -> Days:
        """Those of a differing schedule's dates that are excused."""
        excused = 0
        for use, scope in self._scopes:
            if use.waiver.cause == "schedule" and not use.waiver.assets and (taken := differing & scope & ~excused):
                use.status, use.dates = "applied", taken.bit_count()
                excused |= taken
        return excused
