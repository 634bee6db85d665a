import numpy as np
import pandas as pd


def weights(prices):
    rets = prices.pct_change()
    downside = np.sqrt((rets.clip(upper=0) ** 2).rolling(126).mean())
    sortino = rets.rolling(126).mean() / downside
    monthly = sortino.dropna().groupby(lambda day: (day.year, day.month)).tail(1)
    return (monthly.rank(axis=1, ascending=False) <= 3) / 3
