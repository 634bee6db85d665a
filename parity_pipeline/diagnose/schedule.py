"""The cause `schedule`: they rebalance on different dates, by a calendar pattern that chance would not give."""

from collections.abc import Iterator
from dataclasses import replace
from math import comb, log

import numpy as np
from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.compare.dates import both_invested, lone_rebalances
from parity_pipeline.days import Days
from parity_pipeline.diagnose.discrepancy import MOST, Correction, Discrepancy, spread
from parity_pipeline.diagnose.history import History
from parity_pipeline.diagnose.patterns import Pattern, pattern_of
from parity_pipeline.diagnose.phrases import counted, spells

_CHANCE = 1e-3
_FEWEST_REPEATS = 3
_FEWEST_MOVES = 6


class _Schedule(Struct, frozen=True, kw_only=True):
    side: History
    span: Days  # the sessions on which both sides are under way
    dates: Days  # its rebalances in the span or, if it does not give them, its changes of target
    pattern: Pattern | None

    @property
    def is_stated(self) -> bool:
        return self.side.targets.rebalances is not None

    @property
    def chances(self) -> Days:
        """The sessions on which its target could have changed."""
        if self.is_stated:
            return (self.side.targets.rebalances or 0) | self.side.moves
        return self.pattern.sessions | self.side.moves if self.pattern else self.span

    @property
    def repeats(self) -> int:
        """How often it could have changed its target, and did not."""
        return (self.chances & self.span & ~self.side.moves).bit_count()


def corrections(found: Discrepancy) -> Iterator[Correction]:
    """Holding one side still from each of the other's rebalances to its next."""
    if not (schedules := _schedules(found)):
        return
    old, new = schedules
    if (
        not found.cells
        or _keep_other_patterns(found, old, new)
        or _skipped(found, old, new) | _skipped(found, new, old)
    ):
        yield _correction(found, old, new)


def by_pattern_alone(found: Discrepancy) -> Correction | None:
    """What a side would have held on the other's dates is not known, so this holds whatever it removes."""
    schedules = _schedules(found)
    return _correction(found, *schedules) if schedules and _keep_other_patterns(found, *schedules) else None


def _schedules(found: Discrepancy) -> tuple[_Schedule, _Schedule] | None:
    start = both_invested(found.old.targets, found.new.targets)
    if start is None or (found.divergent.bit_count() == 1 and not found.dates):
        return None
    # A first purchase keeps no schedule, and nor does a rebalance on the last bar.
    span = days.since(found.window.compared, start + 1) & days.before(max(days.last(found.window.days), 0))
    old, new = (
        (side.moves if side.targets.rebalances is None else side.targets.rebalances) & span
        for side in (found.old, found.new)
    )
    if old == new and found.cells:
        return None
    return (
        _Schedule(side=found.old, span=span, dates=old, pattern=pattern_of(old, span, found.market)),
        _Schedule(side=found.new, span=span, dates=new, pattern=pattern_of(new, span, found.market)),
    )


def _keep_other_patterns(found: Discrepancy, old: _Schedule, new: _Schedule) -> bool:
    return _keeps_own_pattern(found, old, new) or _keeps_own_pattern(found, new, old)


def _keeps_own_pattern(found: Discrepancy, one: _Schedule, other: _Schedule) -> bool:
    """Whether one side keeps to sessions that the other does not, more often than chance would have it."""
    if not one.pattern or (other.dates & ~one.pattern.sessions).bit_count() < 2:
        return False
    own = one.pattern.sessions & one.span
    rate = _share(own, other.dates)
    # The other may add trades of its own to the same schedule, or move each day for a reason that is no schedule.
    if not other.pattern and (rate > 0.5 or _share(found.divergent, own & one.chances) > 0.5):
        return False
    rate = max(rate, _share(own, one.span), _share(own, other.pattern.sessions & one.span) if other.pattern else 0)
    count, kept = one.dates.bit_count(), (one.dates & own).bit_count()
    return log(comb(count, kept)) + kept * log(rate) < log(_CHANCE)


def _skipped(found: Discrepancy, one: _Schedule, other: _Schedule) -> Days:
    """The dates of a pattern that both keep, on which only the other rebalances."""
    if not (other.pattern and _share(other.pattern.sessions, one.dates) >= MOST):
        return 0
    skipped = other.chances & other.pattern.sessions & one.span & ~one.dates
    if one.is_stated:
        # Rows that never repeat a target may be a list of changes, and then the missing ones are decisions.
        return 0 if not one.repeats and other.repeats >= _FEWEST_REPEATS else skipped
    # A target that stands still was not worked out, if working it out gives new weights each time.
    skipped &= other.dates
    return (
        skipped
        if skipped and _has_ever_new_weights(found, one) and not _spares_small_trades(found, one, skipped)
        else 0
    )


def _has_ever_new_weights(found: Discrepancy, one: _Schedule) -> bool:
    weights = one.side.weights(spread(one.dates), found.assets)
    return len(weights) >= _FEWEST_MOVES and len(np.unique(abs(weights).max(axis=1))) >= 0.75 * len(weights)


def _spares_small_trades(found: Discrepancy, one: _Schedule, skipped: Days) -> bool:
    """As a band round the last target does, which is a rule and no schedule."""
    spared = abs(np.subtract(*found.weights(spread(skipped))))
    traded = spread(one.dates)
    made = abs(one.side.weights(traded, found.assets) - one.side.weights(traded - 1, found.assets))
    return any(size(spared, axis=1).max() < size(made, axis=1).min() for size in (np.max, np.sum))


def _correction(found: Discrepancy, old: _Schedule, new: _Schedule) -> Correction:
    agreeing = found.window.compared & ~found.divergent
    taken = [one.chances & ~_skipped(found, one, other) for one, other in ((old, new), (new, old))]
    stale = days.union(days.carry(agreeing & own, found.window.days & ~own) for own in taken)
    lone = lone_rebalances(found.old.targets, found.new.targets, found.window)
    after = replace(found.excusing_sessions(stale), dates=found.dates & ~lone)
    lines = [_describe(found, old, new), _describe(found, new, old)]
    shared = taken[0] & taken[1] & old.span
    if shared.bit_count() >= _FEWEST_REPEATS and _share(found.divergent, shared) > 0.5:
        lines.append("They also differ on most of the dates on which both rebalance.")
    return Correction("schedule", "\n".join(lines), found, after)


def _describe(found: Discrepancy, one: _Schedule, other: _Schedule) -> str:
    subject = f"{one.side.subject} {'rebalances' if one.is_stated else 'changes its target'}"
    if one.pattern:
        skipped = one.pattern.sessions & one.span & ~one.dates
        skipped &= skipped if one.is_stated else _skipped(found, one, other)
        but = f", but skips {spells(skipped, found.timeline)}" if skipped else ""
        return f"{subject} {one.pattern.words}{but}."
    if _share(one.dates, one.span) >= MOST:
        return f"{subject} on {'nearly ' if one.span & ~one.dates else ''}every session."
    if not one.dates:
        return f"{one.side.subject} does not rebalance again once both hold something."
    return f"{subject} on {counted(one.dates.bit_count(), 'date')} of no pattern: {spells(one.dates, found.timeline)}."


def _share(some: Days, whole: Days) -> float:
    """How much of `whole` is among `some`."""
    return (some & whole).bit_count() / max(whole.bit_count(), 1)
