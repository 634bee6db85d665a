import pandas as pd


def weights(prices):
    ends = prices.index.to_series().groupby(prices.index.to_period("W")).max()
    sleeves = []
    for name in ("SPY", "EFA", "GLD"):
        close = prices[name]
        line = close.rolling(200).mean()
        sleeves.append(close.loc[ends].gt(line.loc[ends]).div(3))
    return pd.concat(sleeves, axis=1).iloc[45:]
