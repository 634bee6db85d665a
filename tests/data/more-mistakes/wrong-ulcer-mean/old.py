import numpy as np
import pandas as pd


def ulcer(window):
    fall = window / np.maximum.accumulate(window) - 1
    return np.sqrt(np.mean(fall**2))


def weights(prices):
    pain = prices[["SPY", "TLT"]].rolling(50).apply(ulcer, raw=True).dropna()
    ease = 1 / (pain + 0.01)
    return ease.div(ease.sum(axis=1), axis=0).iloc[::10]
