import math

import pandas as pd

DECAY = 0.94


def weights(prices):
    series = prices["EEM"].dropna()
    closes = series.tolist()
    variance = (closes[1] / closes[0] - 1) ** 2
    exposure = []
    for i in range(1, len(closes)):
        move = closes[i] / closes[i - 1] - 1
        variance = DECAY * variance + (1 - DECAY) * move * move
        annual = math.sqrt(252 * variance)
        exposure.append(min(1.5, 0.08 / annual))
    return pd.DataFrame({"EEM": exposure[20:]}, index=series.index[21:])
