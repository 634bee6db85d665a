import pandas as pd


def weights(prices):
    calmar = prices.pct_change(126) / (1 - prices / prices.rolling(126).max()).rolling(63).max()
    picks = calmar.dropna().rank(axis=1, ascending=False).le(3) / 3
    quarterly = picks.groupby(picks.index.to_period("Q")).tail(1)
    return quarterly.reindex(prices.index).ffill().fillna(0.0)
