import pandas as pd


def weights(prices):
    r = prices[["QQQ", "SPY"]].pct_change()
    beta = (r.QQQ.rolling(252).cov(r.SPY) / r.SPY.rolling(252).var()).dropna()
    return pd.DataFrame({"QQQ": 1.0, "SPY": -beta}).iloc[::21]
