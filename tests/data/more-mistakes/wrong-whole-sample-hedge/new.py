import numpy as np
import pandas as pd


def weights(prices):
    moves = prices[["QQQ", "SPY"]].pct_change().dropna()
    rows = {}
    for end in range(252, len(moves) + 1, 21):
        sample = moves
        slope, _ = np.polyfit(sample["SPY"], sample["QQQ"], 1)
        rows[moves.index[end - 1]] = {"QQQ": 1.0, "SPY": -slope}
    return pd.DataFrame(rows).T
