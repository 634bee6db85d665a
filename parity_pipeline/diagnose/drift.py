"""The cause `drift`: they agree when one side rebalances, and in between the other moves each day with the prices."""

from collections.abc import Iterator

import numpy as np

from parity_pipeline import days
from parity_pipeline.compare.impact import asset_returns
from parity_pipeline.days import Days
from parity_pipeline.diagnose.discrepancy import MOST, Correction, Discrepancy, Flags, spread
from parity_pipeline.diagnose.history import History, Positions
from parity_pipeline.targets import Weights

_FEWEST_SESSIONS = 6
_MOST_DAYS = 0.8  # of those on which it could drift; rounded weights stand still on some
_UNFORESEEN = 0.25  # of a day's drift: costs, dividends and interest
_SLACK = 2e-4  # and of a weight, on a calm day
_FEWEST_JUMPS = 3
_LEAST_JUMP = 1.5  # a move back to the target, against a day's drift
_JUMP = 0.4  # and against the drift since the last one, which grows as the root of the days


def corrections(found: Discrepancy) -> Iterator[Correction]:
    divergent = found.divergent
    if divergent.bit_count() < max(_FEWEST_SESSIONS, 2 * days.run_starts(divergent).bit_count()):
        return
    agreeing = found.window.compared & ~divergent
    for mover, steady in found.both_ways:
        rebalances = (steady.targets.rebalances or 0) | steady.moves
        between = days.carry(agreeing, divergent & ~rebalances) & divergent
        if between.bit_count() < MOST * divergent.bit_count() or not _moves_each_day(found, mover, steady):
            continue
        returns = _returns(found, mover)
        if not (_jumps_back(mover, steady, between) if returns is None else _follows_prices(mover, returns, between)):
            continue
        steps = [block[_could_be_drift(mover, returns, block)] for block in found.in_blocks(between)]
        drifted = days.carry(agreeing, days.from_positions(np.concatenate(steps))) & divergent
        how = "" if returns is None else " with the assets' returns"
        text = (
            f"{mover.subject} holds realized weights: it agrees with {steady.name} at each rebalance, "
            f"and then moves every day{how}.\nRecord its targets, not its holdings."
        )
        yield Correction("drift", text, found, found.excusing_sessions(drifted))


def _moves_each_day(found: Discrepancy, mover: History, steady: History) -> bool:
    """On all the sessions whose allocation drifts at all. Cash does not, nor does all of one asset."""
    rows = steady.targets.holdings.rows
    could_drift = days.from_flags(np.isin(rows, rows[days.positions(found.divergent)])) & found.window.compared
    return (could_drift & mover.targets.holdings.switches).bit_count() >= _MOST_DAYS * could_drift.bit_count()


def _returns(found: Discrepancy, mover: History) -> Weights | None:
    """None unless there are prices for all that it holds."""
    if not found.market.prices.series:
        return None
    assets = mover.targets.allocations.assets
    returns = asset_returns(found.market, assets)
    unknown = (mover.holds(asset, found.divergent & ~known) for asset, known in zip(assets, returns.known, strict=True))
    return None if any(unknown) else returns.table


def _step(mover: History, positions: Positions) -> tuple[Weights, Weights]:
    """Its weights on the session before each, and on each."""
    assets = mover.targets.allocations.assets
    return mover.weights(positions - 1, assets), mover.weights(positions, assets)


def _left_alone(weights: Weights, returns: Weights) -> Weights:
    grown: Weights = weights * (1 + returns) / (1 + (weights * returns).sum(axis=1, keepdims=True))
    return grown


def _follows_prices(mover: History, returns: Weights, between: Days) -> bool:
    positions = spread(between)
    before, after = _step(mover, positions)
    expected = _left_alone(before, returns[positions])
    return bool(abs(after - expected).sum() <= _UNFORESEEN * abs(expected - before).sum())


def _jumps_back(mover: History, steady: History, between: Days) -> bool:
    """Without prices, this tells realized weights from a target that is worked out anew each day."""
    rebalances = steady.moves & between << 1
    if rebalances.bit_count() < _FEWEST_JUMPS:
        return True
    jump, usual = (
        np.median(abs(np.subtract(*_step(mover, spread(sessions)))).sum(axis=1)) for sessions in (rebalances, between)
    )
    days_apart = between.bit_count() / days.run_starts(between).bit_count()
    return bool(jump > usual * max(_LEAST_JUMP, _JUMP * days_apart**0.5))


def _could_be_drift(mover: History, returns: Weights | None, positions: Positions) -> Flags:
    before, after = _step(mover, positions)
    if returns is not None:
        expected = _left_alone(before, returns[positions])
        allowed = _UNFORESEEN * abs(expected - before).max(axis=1) + _SLACK
        return np.asarray(abs(after - expected).max(axis=1) <= allowed)
    # No return buys or sells an asset, or changes a holding or the cash by half in a day.
    cash_before, cash_after = 1 - before.sum(axis=1), 1 - after.sum(axis=1)
    keeps_assets = (abs(after - before) <= abs(before) / 2 + _SLACK).all(axis=1)
    return np.asarray(keeps_assets & (abs(cash_after - cash_before) <= abs(cash_before) / 2 + 10 * _SLACK))
