import numpy as np
import pandas as pd


def weights(prices):
    returns = prices[["SPY", "TLT", "GLD", "VNQ"]].pct_change()
    precision = returns.rolling(40).var().dropna() ** -0.5
    days = precision.index
    due = days.day_of_week == 4
    return precision[due].apply(lambda row: row / np.sum(row), axis=1)
