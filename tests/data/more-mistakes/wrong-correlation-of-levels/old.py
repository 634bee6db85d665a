import numpy as np
import pandas as pd


def weights(prices):
    return (
        prices[["SPY", "TLT"]]
        .dropna()
        .pct_change()
        .assign(corr=lambda d: d["SPY"].rolling(60).corr(d["TLT"]))
        .dropna()
        .assign(SPY=0.6, TLT=lambda d: np.where(d["corr"] < 0, 0.4, 0.0), GLD=lambda d: 0.4 - d["TLT"])
        .drop(columns="corr")
    )
