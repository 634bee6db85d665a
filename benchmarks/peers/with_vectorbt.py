import numpy as np
import vectorbt as vbt
from harness import ASSETS, START, TOLERANCE, main, read_fleet
from with_pandas import week_ends


def compare(prices, fleet):
    """One indicator run for every window and symbol; then a column for each pair."""
    sides = list(zip(*read_fleet(fleet), strict=True))
    average = vbt.MA.run(prices, sorted({one.period for side in sides for one in side}))
    above = average.close_above(average.ma)[week_ends(prices)].reindex(prices.index, method="ffill").loc[START:]
    signals = [above[[(one.period, one.symbol) for one in side]].to_numpy(bool) for side in sides]
    mismatched = 0
    for asset in range(len(ASSETS)):
        old, new = (
            np.where(signal, [one.above[asset] for one in side], [one.below[asset] for one in side])
            for signal, side in zip(signals, sides, strict=True)
        )
        mismatched += (abs(old - new) > TOLERANCE).sum(axis=0)
    return mismatched


main(compare)
