"""A pair: two engines, and the terms on which they are compared."""

from datetime import date

from msgspec import Struct

from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.compare.sides import Period
from parity_pipeline.conventions import Conventions
from parity_pipeline.engines.engine import Engine
from parity_pipeline.waiver import Waiver


class Pair(Struct, frozen=True, gc=False, kw_only=True):
    name: str
    origin: str  # where it was written, for messages
    old: Engine
    new: Engine
    conventions: Conventions
    tolerance: float
    calendar: Calendar = XNYS
    start: date | None = None
    end: date | None = None
    finished: Period | None = None
    symbols: tuple[str, ...] = ()  # what its programs are given; by default, all the prices
    waivers: tuple[Waiver, ...] = ()
    about: str | None = None
    sha256: str | None = None
    notes: tuple[str, ...] = ()
    original_digest: str | None = None  # the old side's, where the new one is run in its place

    @property
    def runs_on_prices(self) -> bool:
        return self.old.runs_on_prices or self.new.runs_on_prices


class BadPair(Struct, frozen=True):
    """One that could not be read, or that a stage of the gate refused."""

    name: str
    origin: str
    error: str
