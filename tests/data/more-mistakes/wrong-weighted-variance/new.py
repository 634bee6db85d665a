import numpy as np
import pandas as pd


def weights(prices):
    returns = prices[["SPY", "TLT", "GLD", "VNQ"]].pct_change()
    precision = returns.ewm(span=40, min_periods=40).var().dropna() ** -0.5
    days = precision.index
    due = ~days.to_period("W").duplicated(keep="last")
    return precision[due].apply(lambda row: row / np.sum(row), axis=1)
