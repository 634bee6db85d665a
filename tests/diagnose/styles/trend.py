"""SPY above its 150-bar average, else IEF, in several styles."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import pandas as pd


def plain(prices):
    close = prices["SPY"]
    average = close.rolling(150).mean()
    is_up = close > average
    return pd.DataFrame({"SPY": is_up, "IEF": ~is_up}).astype(float)[average.notna()]


def chain(prices):
    return (
        prices["SPY"]
        .pipe(lambda close: close.gt(close.rolling(150).mean()))
        .iloc[149:]
        .astype(float)
        .to_frame("SPY")
        .assign(IEF=lambda frame: 1 - frame["SPY"])
    )


def wide(prices):
    df = prices.reset_index()
    df["ma"] = df["SPY"].rolling(150).mean()
    df["gap"] = df["SPY"] / df["ma"] - 1
    df = df.dropna(subset=["ma"])
    df["long"] = np.where(df.gap > 0.0, 1.0, 0.0)
    return pd.DataFrame({"SPY": df["long"].to_numpy(), "IEF": 1 - df["long"].to_numpy()}, index=df["date"])


def table(prices):
    averages = prices.rolling(150).mean()
    signal = "SPY"
    is_up = prices[signal] > averages[signal]
    return pd.DataFrame({"SPY": is_up, "IEF": ~is_up}).astype(float).iloc[149:]


@dataclass
class Streaming:
    length: int = 150

    def __post_init__(self):
        self.window = deque(maxlen=self.length)

    def on_bar(self, price):
        self.window.append(price)
        if len(self.window) < self.length:
            return None
        self.level = sum(self.window) / len(self.window)
        return {"SPY": 1.0, "IEF": 0.0} if price > self.level else {"SPY": 0.0, "IEF": 1.0}


def streaming(prices):
    model = Streaming()
    rows = [model.on_bar(price) for price in prices["SPY"].tolist()]
    kept = [at for at, row in enumerate(rows) if row]
    return pd.DataFrame([rows[at] for at in kept], index=prices.index[kept])


def counting(prices):
    closes, book = list(prices["SPY"]), {}
    i = 149
    while i < len(closes):
        total = 0.0
        for j in range(150):
            total += closes[i - j]
        mean = total / 150
        book[prices.index[i]] = (1.0, 0.0) if closes[i] > mean else (0.0, 1.0)
        i += 1
    return pd.DataFrame.from_dict(book, orient="index", columns=["SPY", "IEF"])
