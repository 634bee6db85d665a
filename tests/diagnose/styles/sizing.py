"""Positions sized by risk, in several styles."""

import math
import statistics

import numpy as np
import pandas as pd

BASKET = ["SPY", "TLT", "GLD"]


def plain(prices):
    vol = prices["QQQ"].pct_change().rolling(40).std() * np.sqrt(252)
    leverage = 0.12 / vol
    return leverage.clip(upper=1.0).dropna().to_frame("QQQ")


def scalars(prices):
    moves, previous, book = [], None, {}
    for day, close in prices["QQQ"].items():
        if previous is not None:
            moves.append(close / previous - 1)
        previous = close
        if len(moves) >= 40:
            centre = statistics.fmean(moves[-40:])
            sigma = math.sqrt(252 * sum((move - centre) ** 2 for move in moves[-40:]) / 39)
            size = 0.12 / sigma
            book[day] = min(size, 1.0)
    return pd.Series(book).to_frame("QQQ")


def inverse(prices):
    returns = prices[BASKET].pct_change()
    risk = returns.abs().ewm(halflife=15, min_periods=30).mean()
    raw = 1 / risk.clip(lower=0.004)
    return raw.div(raw.sum(axis=1), axis=0).dropna().iloc[::21]


def least_variance(prices):
    returns = prices[BASKET].pct_change()
    book = {}
    for i in range(130, len(prices), 21):
        covariance = returns.iloc[i - 59 : i + 1].cov().to_numpy()
        raw = np.linalg.solve(covariance, np.ones(3)).clip(min=0)
        book[prices.index[i]] = raw / raw.sum()
    return pd.DataFrame.from_dict(book, orient="index", columns=BASKET)


def own_risk(prices):
    held = (prices[BASKET].pct_change(60) > 0) / 3
    risk = (prices[BASKET].pct_change() * held.shift()).sum(axis=1).rolling(40).std()
    return held.mul((0.004 / risk).clip(upper=1.5), axis=0).iloc[120:].fillna(0.0)
