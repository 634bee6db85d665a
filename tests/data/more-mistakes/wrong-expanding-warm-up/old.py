import pandas as pd


def weights(prices):
    vol = prices.QQQ.pct_change().rolling(10).std()
    pct = vol.expanding(500).rank(pct=True).dropna()
    return pd.concat({"QQQ": 1 - pct, "IEF": pct}, axis=1)
