import numpy as np
import pandas as pd


def weights(prices):
    c = prices["QQQ"].dropna()
    entry, leave = c > c.rolling(55).max().shift(), c < c.rolling(20).min().shift()
    return pd.Series(np.where(entry, 1, np.where(leave, 0, np.nan)), c.index).ffill().fillna(0).to_frame("QQQ")
