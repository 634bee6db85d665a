import numpy as np
import pandas as pd


def weights(prices):
    df = prices[["SPY"]].dropna()
    df = df.assign(trend=df.SPY.pct_change(60), vol=df.SPY.pct_change().rolling(20).std() * np.sqrt(252))
    df["w"] = np.sign(df.trend) * 0.1 / df.vol
    return df[["w"]].dropna().rename(columns={"w": "SPY"})
