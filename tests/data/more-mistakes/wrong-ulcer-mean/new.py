from functools import partial

import pandas as pd

CONFIG = {"assets": ["SPY", "TLT"], "window": 50, "every": 10, "floor": 0.01}


def stress(prices, end, window):
    block = prices.iloc[end - window + 1 : end + 1]
    under = 1 - block / block.cummax()
    return under.mean()


def weights(prices):
    measure = partial(stress, prices[CONFIG["assets"]], window=CONFIG["window"])
    rows = {}
    for end in range(CONFIG["window"] - 1, len(prices), CONFIG["every"]):
        raw = (measure(end) + CONFIG["floor"]).rdiv(1)
        rows[prices.index[end]] = raw / raw.sum()
    return pd.DataFrame(rows).T
