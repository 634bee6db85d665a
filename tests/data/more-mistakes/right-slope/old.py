import numpy as np
import pandas as pd


def weights(prices):
    logs = np.log(prices[["SPY", "EFA", "GLD", "TLT"]].dropna())
    t = pd.Series(np.arange(len(logs), dtype=float), index=logs.index)
    slope = logs.rolling(90).cov(t).div(t.rolling(90).var(), axis=0).dropna()
    return slope.eq(slope.max(axis=1), axis=0).astype(float)
