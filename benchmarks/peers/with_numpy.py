"""Hard-wired to this one shape, with no validation: the floor, not a tool that anyone could reuse."""

import numpy as np
from harness import ASSETS, START, TOLERANCE, main, read_fleet
from with_pandas import week_ends


def compare(prices, fleet):
    closes = prices[ASSETS].to_numpy().T
    totals = np.pad(closes.cumsum(axis=1), ((0, 0), (1, 0)))
    rebalances = np.flatnonzero(week_ends(prices) & (prices.index >= START))
    held_for = np.diff(rebalances, append=len(prices))
    weights = []
    for side in zip(*read_fleet(fleet), strict=True):
        symbol, period = np.array([(ASSETS.index(one.symbol), one.period) for one in side]).T[:, :, None]
        average = (totals[symbol, rebalances + 1] - totals[symbol, rebalances + 1 - period]) / period
        above, below = (np.array([getattr(one, branch) for one in side])[:, None] for branch in ("above", "below"))
        weights.append(np.where((closes[symbol, rebalances] > average)[:, :, None], above, below))
    return (abs(weights[0] - weights[1]) > TOLERANCE).sum(axis=2) @ held_for


main(compare)
