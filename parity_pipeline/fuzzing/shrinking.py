"""Cutting a history down to the few dates that show a difference."""

import re
from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from parity_pipeline.fuzzing.history import History, between, dates_of
from parity_pipeline.fuzzing.ties import lasting_trial
from parity_pipeline.fuzzing.trial import Judge, Trial


def shrink(history: History, trial: Trial, judge: Judge) -> History:
    """Dates are cut off both ends, while the sides still differ in the same way on the same date.

    Without that, any find would slide into the sides' ways with a history of two bars, and a real one into a tie.
    """
    lasting = lasting_trial(history, trial, judge)
    faults = np.intersect1d(trial.faults, lasting.faults) if lasting else trial.faults
    dates = dates_of(history)

    def still_differs(first: int, last: int) -> bool:
        part = between(history, dates[first], dates[last])
        shown = judge(part)
        if _manner(shown) != _manner(trial) or (len(faults) and faults[0] not in shown.faults):
            return False
        return (lasting_trial(part, shown, judge) is None) == (lasting is None)

    earliest_end = min(int(dates.searchsorted(faults[0])), len(dates) - 1) if len(faults) else 0
    last = _nearest(earliest_end, len(dates) - 1, lambda last: still_differs(0, last))
    first = _nearest(last, 0, lambda first: still_differs(first, last))
    return between(history, dates[first], dates[last])


def _nearest(wanted: int, known: int, holds: Callable[[int], bool]) -> int:
    """A position near `wanted` that holds, by bisection from one that is known to."""
    if wanted == known or holds(wanted):
        return wanted
    step = 1 if known > wanted else -1
    positions = range(wanted + step, known + step, step)
    return positions[bisect_left(positions, True, hi=len(positions) - 1, key=holds)]


def _manner(trial: Trial) -> tuple[str, str | None, str]:
    """An error's message may hold dates and lengths, which change as the history is cut."""
    return trial.outcome, trial.side, re.sub(r"\d+", "", trial.reason.partition("\n")[0])
