import numpy as np
import pandas as pd


def weights(prices):
    monthly = prices.groupby(prices.index.to_period("M")).tail(1).pct_change()
    perf = (1 + monthly).rolling(6).apply(np.prod, raw=True).dropna() - 1
    return perf.apply(lambda row: row.index.isin(row.nlargest(2).index) / 2, axis=1, result_type="broadcast")
