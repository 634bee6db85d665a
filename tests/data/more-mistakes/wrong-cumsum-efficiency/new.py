import numpy as np
import pandas as pd


def weights(prices):
    x = prices["SPY"].dropna()
    v = x.values
    travelled = np.r_[0, np.cumsum(np.abs(np.diff(v)))]
    distance = travelled[20:] - travelled[1:-19]
    efficiency = (v[20:] - v[:-20]) / distance
    on = efficiency > 0.15
    return pd.DataFrame(np.c_[on, ~on].astype(float), x.index[20:], ["SPY", "IEF"])
