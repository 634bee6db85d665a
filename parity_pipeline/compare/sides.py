"""Both sides of a pair, once they have run."""

from typing import Literal, TypeAlias

from msgspec import Struct

from parity_pipeline.engines.engine import Engine
from parity_pipeline.engines.market import DateRange, Market
from parity_pipeline.targets import Targets

Period: TypeAlias = Literal["week", "month"]


class Sides(Struct, frozen=True, gc=False, kw_only=True):
    old_engine: Engine
    new_engine: Engine
    old: Targets
    new: Targets
    market: Market
    date_range: DateRange
    tolerance: float
    finished: Period | None = None  # the window ends with the last finished one

    @property
    def labels(self) -> tuple[str, str]:
        return self.old_engine.label, self.new_engine.label
