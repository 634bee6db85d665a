"""Entries and exits that remember a position, some on formulas that have no name here."""

import numpy as np
import pandas as pd


def latch(enter, leave, symbol):
    return pd.Series(np.where(enter, 1.0, np.where(leave, 0.0, np.nan)), enter.index).ffill().fillna(0).to_frame(symbol)


def rsi(prices):
    delta = prices["QQQ"].diff()
    gain = delta.where(delta > 0, 0.0).ewm(alpha=1 / 10, adjust=False).mean()
    loss = -delta.where(delta < 0, 0.0).ewm(alpha=1 / 10, adjust=False).mean()
    rsi = 100 - 100 / (1 + gain / loss)
    return latch(rsi < 35, rsi > 60, "QQQ").iloc[30:]


def rsi_by_rows(prices):
    up = down = held = 0.0
    before, path = None, []
    for row in prices.itertuples():
        change = 0.0 if before is None else row.QQQ - before
        before = row.QQQ
        up += (max(change, 0.0) - up) / 10
        down += (max(-change, 0.0) - down) / 10
        strength = up / (up + down) if up + down else float("nan")
        held = 1.0 if strength < 0.35 else 0.0 if strength > 0.6 else held
        path.append(held)
    return pd.DataFrame({"QQQ": path}, index=prices.index).iloc[30:]


def macd(prices):
    close = prices["EFA"]
    line = close.ewm(span=12, adjust=False).mean() - close.ewm(span=26, adjust=False).mean()
    trigger = line.ewm(span=9, adjust=False).mean()
    return (line > trigger).astype(float).to_frame("EFA")


def slope(prices):
    def fit(window):
        return np.cov(np.arange(len(window)), np.log(window))[0, 1]

    weekly = prices["GLD"].iloc[::5]
    tilt = weekly.rolling(12).apply(fit, raw=True)
    return (tilt > 0).astype(float).to_frame("GLD")


def channel(prices):
    close = prices["VNQ"]
    top, bottom = close.rolling(55).max().shift(1), close.rolling(20).min().shift(1)
    return latch(close > top, close < bottom, "VNQ")


def bands(prices):
    close = prices["VNQ"]
    middle = close.rolling(20).mean()
    lower = middle - 2.0 * close.rolling(20).std()
    return latch(close < lower, close > middle, "VNQ")


def trailing_stop(prices):
    closes = prices["QQQ"].to_numpy()
    average = prices["QQQ"].rolling(50).mean().to_numpy()
    held, peak = np.zeros(len(closes)), 0.0
    for i in range(1, len(closes)):
        if held[i - 1]:
            peak = max(peak, closes[i])
            stop = peak * 0.92
            held[i] = closes[i] > stop
        elif closes[i] > average[i]:
            held[i], peak = 1.0, closes[i]
    return pd.DataFrame({"QQQ": held}, index=prices.index)


def filtered(prices):
    close = prices["SPY"]
    momentum = close.pct_change(60)
    vol = close.pct_change().rolling(20).std()
    wanted = (momentum > 0) & (vol < 0.011)
    return wanted.astype(float).shift(1).fillna(0.0).to_frame("SPY")
