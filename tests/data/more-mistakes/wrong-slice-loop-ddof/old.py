import numpy as np
import pandas as pd


def weights(prices):
    d = pd.DataFrame({"c": prices["EFA"].dropna()})
    d["mu"] = d.c.rolling(15).mean()
    d["sd"] = d.c.rolling(15).std(ddof=0)
    d["z"] = (d.c - d.mu) / d.sd
    d["EFA"] = np.where(d.z < -1.8, 1, np.where(d.z > 0, 0, np.nan))
    return d[["EFA"]].ffill().fillna(0)
