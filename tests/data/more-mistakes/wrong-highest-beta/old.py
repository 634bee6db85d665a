import pandas as pd


def weights(prices):
    rets = prices.pct_change()
    beta = rets[["EEM", "EFA", "QQQ", "VNQ", "GLD"]].rolling(120).cov(rets.SPY).div(rets.SPY.rolling(120).var(), axis=0)
    return beta.dropna().rank(axis=1).le(2).mul(0.5)
