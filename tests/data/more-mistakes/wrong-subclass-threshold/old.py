import pandas as pd


def weights(prices):
    dd = prices / prices.rolling(126).max() - 1
    sk = prices.pct_change().rolling(60).skew()
    ok = (dd > -0.05) & (sk < 0.25)
    return ok.div(ok.sum(axis=1), axis=0).fillna(0).iloc[130:]
