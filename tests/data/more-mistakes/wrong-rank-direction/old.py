import pandas as pd


def weights(prices):
    panel = pd.concat({"mom": prices.pct_change(84), "vol": prices.pct_change().rolling(42).std()}, axis=1).dropna()
    panel = panel.groupby(panel.index.to_period("M")).tail(1)
    blend = panel["mom"].rank(axis=1) + 0.51 * panel["vol"].rank(axis=1, ascending=False)
    return (blend.rank(axis=1, ascending=False) <= 4) / 4
