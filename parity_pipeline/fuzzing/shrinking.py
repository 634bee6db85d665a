"""Cutting a history down to the few dates that show a difference."""

import re
from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from parity_pipeline.fuzzing.history import History, between, dates_of, moved
from parity_pipeline.fuzzing.ties import lasting_trial
from parity_pipeline.fuzzing.trial import Judge, Trial

_NEAR_ENOUGH = 25  # sessions after the fault
_PLACES_TRIED = 66  # a quarter has a rebalance of nearly any schedule


def shrink(history: History, trial: Trial, judge: Judge) -> History:
    """Dates are cut off both ends, while the sides still differ in the same way at the same bar.

    Without that, any find would slide into the sides' ways with a history of two bars, and a real one into a tie.
    """
    lasting = lasting_trial(history, trial, judge)
    faults = np.intersect1d(trial.faults, lasting.faults) if lasting else trial.faults

    def shows(part: History, fault: np.datetime64 | None) -> bool:
        shown = judge(part)
        if _manner(shown) != _manner(trial) or (fault is not None and fault not in shown.faults):
            return False
        return (lasting_trial(part, shown, judge) is None) == (lasting is None)

    fault = faults[0] if len(faults) else None
    shortest = _cut(history, fault, shows)
    if fault is None or (dates_of(shortest) > fault).sum() <= _NEAR_ENOUGH:
        return shortest
    # The prices must reach the end of the pair's range. The fault is moved there, or else the last one is kept.
    for day in dates_of(history)[: -_PLACES_TRIED - 1 : -1]:
        if day > fault and shows(late := moved(history, fault, day), day):
            other = _cut(late, day, shows)
            break
    else:
        other = _cut(history, faults[-1], shows)
    return min(shortest, other, key=lambda one: len(dates_of(one)))


def _cut(
    history: History, fault: np.datetime64 | None, shows: Callable[[History, np.datetime64 | None], bool]
) -> History:
    dates = dates_of(history)

    def holds(first: int, last: int) -> bool:
        return shows(between(history, dates[first], dates[last]), fault)

    earliest_end = 0 if fault is None else min(int(dates.searchsorted(fault)), len(dates) - 1)
    last = _nearest(earliest_end, len(dates) - 1, lambda last: holds(0, last))
    first = _nearest(last, 0, lambda first: holds(first, last))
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
