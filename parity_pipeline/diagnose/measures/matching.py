"""Both sides together: the dates on which they differ, and the variables on which they agree."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from parity_pipeline.diagnose.measures.observing import Flags
from parity_pipeline.diagnose.measures.series import SeriesIndex, are_equal
from parity_pipeline.diagnose.measures.variables import Variable
from parity_pipeline.diagnose.measures.view import View, rows_around, view_of

if TYPE_CHECKING:
    from parity_pipeline.diagnose.programs import Inquiry

LONGEST_LAG = 2  # sessions by which a target may follow the measure that decided it


@dataclass(frozen=True, eq=False)
class Matching:
    old: View
    new: View
    counts: Flags  # the dates looked at from which both have held something
    differs: Flags  # those among them that are mismatched

    @property
    def views(self) -> tuple[View, View]:
        return self.old, self.new

    def other(self, view: View) -> View:
        return self.new if view is self.old else self.old

    @property
    def first_difference(self) -> int:
        return int(self.differs.argmax())

    @cached_property
    def equals(self) -> dict[Variable, list[Variable]]:
        """For a variable of either side, those of the other that have its values from the first mismatch on."""
        start = max(self.first_difference - LONGEST_LAG, 0)
        equals: dict[Variable, list[Variable]] = {}
        for view in self.views:
            others = self.other(view)
            index = SeriesIndex(others.table)
            for variable in view.variables:
                for line in index.near(variable.values):
                    other = others.variables[line]
                    if other not in equals.get(variable, ()) and are_equal(
                        variable.values[start:], other.values[start:]
                    ):
                        equals.setdefault(variable, []).append(other)
                        equals.setdefault(other, []).append(variable)
        return equals

    def is_unmatched(self, variable: Variable) -> bool:
        """A column that one side picks out is not matched by one that the other leaves in its table."""
        equals = self.equals.get(variable, [])
        if variable.is_singled_out:
            return not any(each.is_singled_out or each.is_compared for each in equals)
        return not equals and not variable.is_price

    def lacks_values(self, one: Variable, other: Variable) -> bool:
        """Whether most mismatches fall on dates when only one of two otherwise equal variables has a value."""
        is_lopsided = (one.is_missing & np.isfinite(other.values)) | (other.is_missing & np.isfinite(one.values))
        is_compared = one.main.is_dated & other.main.is_dated | is_lopsided
        return bool(2 * (is_lopsided & self.differs).sum() > (is_compared & self.differs).sum())

    def mismatches(self, targets: pd.DataFrame, view: View) -> Flags:
        """The dates that count on which `targets` differ from those of `view`."""
        mismatches = view.inquiry.mismatches(targets, view.side, view.dates).reindex(view.dates, fill_value=False)
        return np.asarray(mismatches.to_numpy(bool) & self.counts)


def matching_of(inquiry: "Inquiry") -> Matching | None:
    """None unless both sides show measures, one of them a function, and they differ after both have begun."""
    return inquiry.once("matching", lambda: _match(inquiry))


def _match(inquiry: "Inquiry") -> Matching | None:
    programs = (inquiry.old, inquiry.new)
    if not all(each.function or each.measures for each in programs) or not any(each.function for each in programs):
        return None
    holds = [(targets != 0).any(axis=1) for targets in (inquiry.old_targets, inquiry.new_targets)]
    # A side that never buys may owe that to a measure.
    starts: list[pd.Timestamp] = [each.index[int(each.argmax())] for each in holds if each.any()]
    differing = inquiry.differing[inquiry.differing >= max(starts)] if starts else inquiry.differing[:0]
    if differing.empty:
        return None
    rows = rows_around(inquiry, differing[0])
    old = view_of(inquiry, "old", rows)
    new = old and view_of(inquiry, "new", rows)
    if old is None or new is None or not old.dates.isin(differing).any():
        return None
    return Matching(old, new, counts=np.asarray(old.dates >= max(starts)), differs=old.dates.isin(differing))
