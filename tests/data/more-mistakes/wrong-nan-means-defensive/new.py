import numpy as np
import pandas as pd


def weights(prices):
    close = prices["EFA"].to_numpy()
    smooth = np.full(len(close), np.nan)
    smooth[120:] = np.convolve(close[21:] / close[:-21] - 1, np.ones(100) / 100, "valid")
    stocks = np.where(smooth > 0, 1.0, 0.0)
    bonds = 1 - stocks
    return pd.DataFrame(np.column_stack([stocks, bonds]), index=prices.index, columns=["EFA", "IEF"])
