import pandas as pd


def weights(prices):
    frame = prices[["SPY"]].dropna()
    frame["net"] = frame.SPY.diff(20)
    frame["path"] = frame.SPY.diff().abs().rolling(20).sum()
    frame = frame.eval("er = net / path").dropna()
    frame["on"] = frame.eval("er > 0.15")
    return pd.get_dummies(frame["on"].map({True: "SPY", False: "IEF"}), dtype=float)
