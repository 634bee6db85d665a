import numpy as np
import pandas as pd


def weights(prices):
    spy = prices["SPY"].dropna()
    p = spy.to_numpy()
    r = np.append(np.nan, np.diff(p) / p[:-1])
    sizes = []
    for t in range(60, len(p)):
        sigma = r[t - 20 : t].std(ddof=1) * 252**0.5
        direction = np.sign(p[t] - p[t - 60])
        sizes.append(direction * 0.1 / sigma)
    return pd.DataFrame({"SPY": sizes}, index=spy.index[60:])
