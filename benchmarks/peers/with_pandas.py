import numpy as np
import pandas as pd
from harness import ASSETS, START, TOLERANCE, main, read_fleet


def week_ends(prices):
    return ~prices.index.to_period("W").duplicated(keep="last")


def targets(prices, rebalances, side):
    close = prices[side.symbol]
    above = (close > close.rolling(side.period).mean())[rebalances]
    weights = pd.DataFrame(np.where(above.to_numpy()[:, None], side.above, side.below), above.index, ASSETS)
    return weights.reindex(prices.index, method="ffill").loc[START:]


def compare(prices, fleet):
    rebalances = week_ends(prices)
    return [
        ((targets(prices, rebalances, old) - targets(prices, rebalances, new)).abs() > TOLERANCE).to_numpy().sum()
        for old, new in read_fleet(fleet)
    ]


if __name__ == "__main__":
    main(compare)
