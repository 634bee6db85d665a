import pandas as pd


def weights(prices):
    rank = prices.pct_change(5).dropna().rank(axis=1, method="first")
    return (rank.le(2).astype(float) - rank.ge(7).astype(float)) / 4
