import numpy as np
import pandas as pd

ASSETS = ["SPY", "TLT", "GLD"]


def least_variance(closes):
    returns = closes[1:] / closes[:-1] - 1
    sigma = np.cov(returns, rowvar=False)
    solution = np.linalg.solve(sigma, np.ones(len(sigma)))
    return solution / solution.sum()


def weights(prices):
    closes = prices[ASSETS].to_numpy()
    months = prices.index.month.to_numpy()
    bars = np.flatnonzero(np.append(months[1:] != months[:-1], True))[7:]
    rows = [least_variance(closes[bar - 125 : bar + 1]) for bar in bars]
    return pd.DataFrame(rows, index=prices.index[bars], columns=ASSETS)
