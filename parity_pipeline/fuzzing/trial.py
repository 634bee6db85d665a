"""What one history showed of a pair."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from msgspec import Struct

from parity_pipeline.calendars import Dates
from parity_pipeline.fuzzing.history import History
from parity_pipeline.options import Role

# `failed`: the gate fails the pair. `raised`: one side alone gave an error. `empty`: one side alone gave no targets.
# `untested`: both gave errors, or nothing was compared.
Outcome: TypeAlias = Literal["agreed", "failed", "raised", "empty", "untested"]


class Trial(Struct, frozen=True, kw_only=True):
    outcome: Outcome
    reason: str = ""  # the error, or why nothing was tested
    side: Role | None = None  # the one that raised, or was empty
    faults: Dates = np.empty(0, "datetime64[D]")  # the dates on which the sides differ
    gaps: Callable[[], pd.DataFrame] = pd.DataFrame  # on those dates, the new weights less the old
    warmup: int = 0  # the sessions before both sides had held something
    is_waived: bool = False  # a waiver excused some difference

    @property
    def differs(self) -> bool:
        return self.outcome in ("failed", "raised", "empty")

    @property
    def has_timed_out(self) -> bool:
        """Then it is not run again, to tell a tie or to shrink: each run could take the whole timeout."""
        return ": timed out after " in self.reason.partition("\n")[0]


Judge: TypeAlias = Callable[[History], Trial]
