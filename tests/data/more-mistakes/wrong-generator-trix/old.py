import numpy as np
import pandas as pd


def weights(prices):
    smooth = np.log(prices["QQQ"].dropna())
    for _ in range(3):
        smooth = smooth.ewm(span=15, adjust=False).mean()
    trix = smooth.diff().dropna()
    return (trix > 0).astype(float).to_frame("QQQ")
