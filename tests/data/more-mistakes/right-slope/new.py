import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

UNIVERSE = ["SPY", "EFA", "GLD", "TLT"]
LENGTH = 90


def weights(prices):
    table = prices[UNIVERSE].dropna()
    levels = np.log(table.to_numpy())
    steps = np.arange(LENGTH) - (LENGTH - 1) / 2
    trend = sliding_window_view(levels, LENGTH, axis=0) @ steps / (steps @ steps)
    held = np.eye(len(UNIVERSE))[trend.argmax(axis=1)]
    return pd.DataFrame(held, index=table.index[LENGTH - 1 :], columns=UNIVERSE)
