import pandas as pd


def weights(prices):
    inverse = 1 / prices[["SPY", "TLT", "GLD", "VNQ"]].pct_change().rolling(40).std().dropna()
    share = inverse.div(inverse.sum(axis=1), axis=0)
    return share.groupby(share.index.to_period("W")).tail(1)
