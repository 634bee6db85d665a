import pandas as pd


def weights(prices):
    close = prices["GLD"].dropna()
    atr = close.diff().abs().ewm(alpha=1 / 14, adjust=False).mean()
    stop = close.rolling(22).max() - 3 * atr
    return (close < stop).astype(float).to_frame("GLD")
