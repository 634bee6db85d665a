import pandas as pd


def weights(prices):
    weekly = prices[["SPY", "EFA", "GLD"]].groupby(prices.index.to_period("W")).tail(1)
    trend = weekly.rolling(40).mean()
    return ((weekly > trend) / 3).iloc[45:]
