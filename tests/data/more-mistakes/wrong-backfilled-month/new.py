import pandas as pd


def weights(prices):
    names = ["SPY", "EFA", "TLT"]
    growth = (prices[names] / prices[names].shift(63)).dropna()
    winner = growth[~growth.index.to_period("M").duplicated(keep="last")].idxmax(axis=1)
    held = winner.reindex(prices.index, method="ffill")
    return pd.DataFrame({name: (held == name) * 1.0 for name in names})
