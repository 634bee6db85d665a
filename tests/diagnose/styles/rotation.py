"""Each month, the three best of five assets over 126 bars, in several styles."""

import numpy as np
import pandas as pd

UNIVERSE = ["SPY", "EFA", "TLT", "GLD", "VNQ"]


def month_ends(index):
    return index[~index.to_period("M").duplicated(keep="last")]


def plain(prices):
    momentum = prices[UNIVERSE].pct_change(126, fill_method=None).loc[month_ends(prices.index)].dropna()
    places = momentum.rank(axis=1, ascending=False)
    return (places <= 3) / 3


def tidy(prices):
    long = prices[UNIVERSE].rename_axis(columns="symbol").stack().rename("close").reset_index()
    return (
        long.assign(score=lambda d: d.groupby("symbol")["close"].pct_change(126))
        .dropna()
        .loc[lambda d: d["date"].isin(month_ends(prices.index))]
        .assign(weight=lambda d: (d.groupby("date")["score"].rank(ascending=False) <= 3) / 3)
        .pivot(index="date", columns="symbol", values="weight")
    )


class Rotation:
    bars, slots = 126, 3

    def score(self, history):
        return history.iloc[-1] / history.iloc[-self.bars - 1] - 1

    def __call__(self, prices):
        book = {}
        for day in month_ends(prices.index):
            history = prices.loc[:day]
            if len(history) > self.bars:
                scores = {symbol: self.score(history[symbol]) for symbol in UNIVERSE}
                best = sorted(scores, key=scores.get, reverse=True)[: self.slots]
                book[day] = {symbol: 1 / len(best) if symbol in best else 0.0 for symbol in UNIVERSE}
        return pd.DataFrame.from_dict(book, orient="index")


objects = Rotation()


def arrays(prices):
    closes = prices[UNIVERSE].to_numpy()
    growth = closes[126:] / closes[:-126] - 1
    cutoff = np.sort(growth, axis=1)[:, -3]
    chosen = (growth >= cutoff[:, None]).astype(float)
    book = pd.DataFrame(chosen / chosen.sum(axis=1, keepdims=True), index=prices.index[126:], columns=UNIVERSE)
    return book[book.index.isin(month_ends(prices.index))]


def monthly(prices):
    closes = prices[UNIVERSE].loc[month_ends(prices.index)]
    blend = (closes.pct_change(3) + closes.pct_change(6) + closes.pct_change(12)) / 3
    risk = prices[UNIVERSE].pct_change().rolling(63).std().loc[closes.index]
    score = (blend / risk).dropna()
    return (score.rank(axis=1, ascending=False) <= 2) / 2
