"""Telling a real difference from a tie, which rests on the last digits of the prices."""

import numpy as np

from parity_pipeline.fuzzing.history import History, nudged
from parity_pipeline.fuzzing.trial import Judge, Trial

NUDGE = 1e-9
_SHAKE = 1e-4  # enough to give a flat run a volatility that rounding errors do not swamp
_FURTHER_NUDGES = 8
_STEADY = 0.01  # of a gap


def lasting_trial(history: History, trial: Trial, judge: Judge) -> Trial | None:
    """The trial of nudged prices, or None if the difference is a tie.

    A nudged flat run has a variance near 1e-18, which two right formulas round differently, anew with each nudge.
    So a difference must also outlast a shake of the prices, or stay the same under many nudges.
    """
    if trial.has_timed_out:
        return trial
    lasting = judge(nudged(history, NUDGE, seed=0))
    if lasting.differs and (judge(nudged(history, _SHAKE, seed=0)).differs or _is_steady(history, lasting, judge)):
        return lasting
    return None if _is_repeated(history, trial, judge) else trial


def _is_steady(history: History, first: Trial, judge: Judge) -> bool:
    gaps, faults = first.gaps(), first.faults
    steady = gaps != 0
    has_gaps = steady.any(axis=None)
    for seed in range(1, _FURTHER_NUDGES + 1):
        trial = judge(nudged(history, NUDGE, seed))
        if (trial.outcome, trial.side) != (first.outcome, first.side):
            return False
        if has_gaps:
            steady &= (trial.gaps().reindex_like(gaps) - gaps).abs() <= _STEADY * gaps.abs()
            if not steady.any(axis=None):
                return False
        elif len(faults) and not len(faults := np.intersect1d(faults, trial.faults)):
            return False
    return True


def _is_repeated(history: History, trial: Trial, judge: Judge) -> bool:
    """A side that answers at random would otherwise pass for a tie."""
    again = judge(history)
    return (again.outcome, again.side) == (trial.outcome, trial.side) and np.array_equal(again.faults, trial.faults)
