import pandas as pd


def weights(prices):
    score = sum(k * prices[["EEM", "IEF"]].pct_change(n) for k, n in [(6, 21), (4, 63), (2, 126), (1, 252)]).dropna()
    off = (score < 0).all(axis=1)
    return pd.DataFrame({"QQQ": ~off, "GLD": off}).astype(float)
