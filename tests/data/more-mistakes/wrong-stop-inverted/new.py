import pandas as pd

from range_tools import average_range, highest


def weights(prices):
    gold = prices["GLD"].dropna()
    noise = average_range(gold, 14)
    give_back = highest(gold, 22) - gold
    return pd.DataFrame({"GLD": (give_back < 3 * noise) * 1.0})
