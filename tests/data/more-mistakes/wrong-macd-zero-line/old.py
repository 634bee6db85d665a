import pandas as pd


def weights(prices):
    df = prices[["QQQ"]].dropna().rename(columns={"QQQ": "close"})
    df["fast"] = df["close"].ewm(span=12, adjust=False).mean()
    df["slow"] = df["close"].ewm(span=26, adjust=False).mean()
    df["macd"] = df["fast"] - df["slow"]
    df["signal"] = df["macd"].ewm(span=9, adjust=False).mean()
    df["QQQ"] = (df["macd"] > 0).astype(float)
    df["IEF"] = 1 - df["QQQ"]
    return df[["QQQ", "IEF"]].iloc[35:]
