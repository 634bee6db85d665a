import pandas as pd


def weights(prices):
    channel = prices["VNQ"].rolling(40).agg(["min", "max"]).dropna()
    above = prices["VNQ"].loc[channel.index] > channel.mean(axis=1)
    return pd.DataFrame({"VNQ": above * 1.0, "IEF": ~above * 1.0})
