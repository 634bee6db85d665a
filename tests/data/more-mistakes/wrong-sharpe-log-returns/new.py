import numpy as np
import pandas as pd


def weights(prices):
    tidy = prices.rename_axis(index="date", columns="ticker").stack().rename("close").reset_index()
    tidy["ret"] = tidy.groupby("ticker")["close"].transform(lambda c: np.log(c / c.shift()))
    grouped = tidy.groupby("ticker")["ret"]
    tidy["reward"] = grouped.transform(lambda r: r.rolling(63).mean()) * 252
    tidy["risk"] = grouped.transform(lambda r: r.rolling(63).std()) * np.sqrt(252)
    tidy["quality"] = tidy["reward"] / tidy["risk"]
    tidy = tidy.dropna()
    tidy["weight"] = (tidy.groupby("date")["quality"].rank(ascending=False) <= 2) * 0.5
    return tidy.pivot(index="date", columns="ticker", values="weight")
