"""The cause `delay`: they agree after one side is moved by so many sessions, or by so many of its rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec import Struct, structs

from parity_pipeline import days
from parity_pipeline.compare.dates import lone_rebalances
from parity_pipeline.days import Days
from parity_pipeline.diagnose.discrepancy import Correction, Discrepancy, spread
from parity_pipeline.diagnose.history import History, Positions
from parity_pipeline.diagnose.patterns import pattern_of
from parity_pipeline.diagnose.phrases import counted
from parity_pipeline.targets import NOTHING, Holdings

_MOST_SESSIONS = 63
_MOST_ROWS = 6
_FEWEST_MOVES = 3  # one or two are late by the same span by chance
_FEWEST_ASSETS = 0.1  # of those that change
_NEARER = 0.5  # than the sides are as they stand, for a lag to be worth testing


class _Lag(Struct, frozen=True, kw_only=True):
    later: History
    earlier: History
    count: int
    steps: Positions  # the positions that it counts: every session, or the earlier side's rows
    distance: float  # between the sides once the earlier is moved, as a share of that before


def corrections(found: Discrepancy) -> Iterator[Correction]:
    inside = found.window.compared & found.window.compared << 1
    if found.divergent.bit_count() < _FEWEST_MOVES or not _touches_enough_assets(found):
        return
    if any((side.moves & inside).bit_count() < _FEWEST_MOVES for side in (found.old, found.new)):
        return
    # Where a target changes is where a wrong lag shows.
    changes = days.from_positions(spread((found.old.moves | found.new.moves) & inside, most=128))
    positions = np.union1d(days.positions(changes | changes >> 1), spread(found.window.compared, most=128))
    lags = [
        _best_lag(later, earlier, steps, most, positions)
        for later, earlier in found.both_ways
        for steps, most in _steps(found, earlier, inside)
    ]
    lag = min(lags, key=lambda one: one.distance)
    if lag.distance < _NEARER:
        unit = "session" if len(lag.steps) == len(found.timeline) else "rebalance"
        text = f"{lag.later.subject} takes each target {counted(lag.count, unit)} later than {lag.earlier.name}."
        yield Correction("delay", text, found, _moved(found, lag))


def _touches_enough_assets(found: Discrepancy) -> bool:
    """A lag shows in every asset whose weight changes by much."""
    old, _ = found.weights(found.wider_sample)
    steps = abs(np.diff(old, axis=0)).max(axis=0)
    return bool(len(found.cells) >= _FEWEST_ASSETS * (steps > 100 * found.tolerance).sum())


def _steps(found: Discrepancy, side: History, inside: Days) -> Iterator[tuple[Positions, int]]:
    """What a lag may be counted in, and how far."""
    yield np.arange(len(found.timeline)), _MOST_SESSIONS
    own = side.targets
    rows = own.rebalances if own.is_daily else own.stated
    if rows is None and (pattern := pattern_of(side.moves & inside, found.window.compared, found.market)):
        rows = pattern.sessions
    if rows:
        yield days.positions(rows), _MOST_ROWS


def _sources(positions: Positions, steps: Positions, count: int | Positions) -> Positions:
    """For each position, the step that is `count` before its own, or -1."""
    numbers = np.maximum(steps.searchsorted(positions, "right") - count, 0)
    return np.asarray(np.append(-1, steps)[numbers])


def _best_lag(later: History, earlier: History, steps: Positions, most: int, positions: Positions) -> _Lag:
    sources = _sources(positions, steps, np.arange(1, most + 1)[:, None])
    gaps = abs(np.append(earlier.signature, 0)[sources] - later.signature[positions])
    before = abs(earlier.signature - later.signature)[positions]
    # By size, since a second mistake may leave small gaps everywhere; by number, since it may leave a few large ones.
    by_size = gaps.sum(axis=1) / before.sum()
    by_number = (gaps > later.tolerance).sum(axis=1) / (before > later.tolerance).sum()
    distances = np.nan_to_num(np.fmin(by_size, by_number), nan=np.inf)
    best = int(distances.argmin())
    return _Lag(later=later, earlier=earlier, count=best + 1, steps=steps, distance=distances.item(best))


def _moved(found: Discrepancy, lag: _Lag) -> Discrepancy:
    own, length = lag.earlier.targets, len(found.timeline)
    sources = _sources(np.arange(length), lag.steps, lag.count)
    rows = np.append(own.holdings.rows, NOTHING)[sources]
    # What it would have held before its first target is not known, so a match there stands.
    stays = (sources < days.first(own.holdings.invested)) & ~days.to_flags(found.divergent, length)
    moved = structs.replace(own, holdings=Holdings.of_rows(np.where(stays, own.holdings.rows, rows)))
    if own.rebalances is not None and len(lag.steps) == length:
        moved = structs.replace(moved, rebalances=own.rebalances << lag.count & days.before(length))
    after = found.with_targets(lag.earlier, moved)
    lone_before, lone_after = (lone_rebalances(one.old.targets, one.new.targets, one.window) for one in (found, after))
    return replace(after, dates=found.dates & (lone_after | ~lone_before))
