import numpy as np
import pandas as pd


def weights(prices):
    rets = prices[["SPY", "TLT", "GLD"]].pct_change().dropna()
    ends = rets.groupby(rets.index.to_period("M")).tail(1).index
    out = pd.DataFrame(index=ends[7:], columns=rets.columns, dtype=float)
    for date in out.index:
        cov = rets.loc[:date].iloc[-126:].cov()
        raw = np.linalg.inv(cov).sum(axis=1)
        out.loc[date] = raw / raw.sum()
    return out
