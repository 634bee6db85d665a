import numpy as np
import pandas as pd


def adaptive(x, n=10):
    out = np.full(x.size, np.nan)
    out[n - 1] = x[n - 1]
    for t in range(n, x.size):
        ratio = abs(x[t] - x[t - n]) / np.abs(np.diff(x[t - n : t + 1])).sum()
        speed = (ratio * (2 / 3 - 2 / 31) + 2 / 31) ** 2
        out[t] = (1 - speed) * out[t - 1] + speed * x[t]
    return out


def weights(prices):
    gold = prices["GLD"].dropna()
    premium = gold / adaptive(gold.to_numpy()) - 1
    return np.clip(0.5 + 8 * premium, 0, 1).iloc[10:].to_frame("GLD")
