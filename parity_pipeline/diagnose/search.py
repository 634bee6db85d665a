"""The causes that the outputs alone can show, tried in order, singly and then two in a row."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
from msgspec import Struct

from parity_pipeline.causes import Cause
from parity_pipeline.days import Days
from parity_pipeline.diagnose import (
    asset,
    closed_days,
    delay,
    drift,
    late_start,
    missing_rows,
    rounding,
    scale,
    scale_by_date,
    schedule,
    weights,
)
from parity_pipeline.diagnose.discrepancy import MOST, Correction, Discrepancy, share_removed

Hypothesis: TypeAlias = Callable[[Discrepancy], Iterator[Correction]]

# In the order in which they are told. `feature` has its turn between the two.
_BEFORE_FEATURE: tuple[Hypothesis, ...] = (
    late_start.corrections,
    missing_rows.corrections,
    asset.renamings,
    asset.unshared_assets,
    scale.corrections,
    drift.corrections,
    rounding.corrections,
    delay.corrections,
    closed_days.corrections,
    schedule.corrections,
)
_AFTER_FEATURE: tuple[Hypothesis, ...] = (weights.corrections, scale_by_date.corrections)
_ALL = (*_BEFORE_FEATURE, *_AFTER_FEATURE)
# These have only been shown to fit once they hold, so they cannot be the first of two.
_ONLY_LAST = (drift.corrections, rounding.corrections, schedule.corrections, scale_by_date.corrections)
_PLAIN_FACTS = (late_start.corrections, missing_rows.corrections, asset.unshared_assets)
_MOST_GROWTH = 1.1  # of the mismatches, under a first correction that helps only with a second


class Account(Struct, frozen=True):
    """One or two corrections, each tried on what the one before left."""

    cause: Cause
    steps: Sequence[Correction]
    is_by_pattern: bool = False  # it rests on the calendar, and not on what it removes

    @property
    def left(self) -> Discrepancy:
        return self.steps[-1].after

    @property
    def faults(self) -> dict[Cause, Days]:
        """Each differing session, under its one cause."""
        standing = self.steps[0].before.sessions
        faults: dict[Cause, Days] = {}
        for step in self.steps:
            faults[step.cause] = faults.get(step.cause, 0) | standing & step.cleared
            standing &= ~step.cleared
        # A session that keeps a few of its mismatches is still mostly the cause's.
        rest: Cause = self.cause if self.is_by_pattern or not any(faults.values()) else "unexplained"
        faults[rest] = faults.get(rest, 0) | standing
        return {cause: sessions for cause, sessions in faults.items() if sessions}


class Search:
    """Each hypothesis is tried at most once on each state of the pair."""

    def __init__(self, found: Discrepancy) -> None:
        self._found = found
        self._tried = cache(lambda hypothesis, state: _Remembered(hypothesis(state)))

    @np.errstate(all="ignore")
    def before_feature(self) -> Account | None:
        if account := self._one(_BEFORE_FEATURE):
            return account
        two = self._two(_BEFORE_FEATURE)
        pattern = schedule.by_pattern_alone(self._found)
        if two is None:
            return Account("schedule", [pattern], is_by_pattern=True) if pattern else None
        second = next((step.cause for step in two.steps if step.cause != two.cause), two.cause)
        # Two corrections that leave something may be a chance fit to two schedules. Drift never is.
        if pattern and two.left.cells and second != "drift":
            return Account("schedule", [pattern], is_by_pattern=True)
        # Sides that trade on different dates begin and end on different dates anyway.
        if two.cause in ("late_start", "missing_rows") and (second == "schedule" or (pattern and second == "delay")):
            return Account(second, two.steps)
        return two

    @np.errstate(all="ignore")
    def after_feature(self) -> Account | None:
        return self._one(_AFTER_FEATURE) or self._two(_ALL)

    def plain_facts(self) -> list[str]:
        """What only one side has, dates or assets. That is worth saying even where it is not the cause."""
        return [one.text for hypothesis in _PLAIN_FACTS for one in self._tried(hypothesis, self._found)]

    def _holding(self, hypotheses: Sequence[Hypothesis], state: Discrepancy) -> Iterator[tuple[int, Correction]]:
        """Each with its place in the order."""
        for hypothesis in hypotheses if state.sessions else ():
            yield from ((_ALL.index(hypothesis), one) for one in self._tried(hypothesis, state) if one.holds)

    def _one(self, hypotheses: Sequence[Hypothesis]) -> Account | None:
        for _, correction in self._holding(hypotheses, self._found):
            for _, for_the_rest in self._holding(_ALL, correction.after):
                return Account(correction.cause, [correction, for_the_rest])
            return Account(correction.cause, [correction])
        return None

    def _two(self, hypotheses: Sequence[Hypothesis]) -> Account | None:
        """The first two that leave no mismatch, or else those that leave the fewest."""
        accounts = []
        for account in self._twos(hypotheses):
            if not account.left.cells:
                return account
            accounts.append(account)
        return min(accounts, key=lambda one: one.left.cell_count, default=None)

    def _twos(self, hypotheses: Sequence[Hypothesis]) -> Iterator[Account]:
        found = self._found
        # Leaving out a few cells comes last, since all the other corrections must then be tried afresh.
        for hypothesis in sorted(hypotheses, key=lambda one: one in _PLAIN_FACTS):
            for first in () if hypothesis in _ONLY_LAST else self._tried(hypothesis, found):
                if first.after.cell_count > _MOST_GROWTH * found.cell_count:
                    continue
                for place, second in self._holding(hypotheses, first.after):
                    # Replacing an allocation may itself be what leaves an asset to one side alone.
                    is_circular = first.cause == "weights" and second.cause == "asset"
                    if share_removed(found, second.after) >= MOST and not is_circular:
                        leading = first if _ALL.index(hypothesis) <= place else second
                        yield Account(leading.cause, [first, second])


class _Remembered:
    """An iterator that can be gone through again, and is read no further than is asked."""

    def __init__(self, corrections: Iterator[Correction]) -> None:
        self._unread = corrections
        self._read: list[Correction] = []

    def __iter__(self) -> Iterator[Correction]:
        yield from self._read
        for correction in self._unread:
            self._read.append(correction)
            yield correction
