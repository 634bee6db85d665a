import math
from itertools import pairwise

import pandas as pd


def smoothed(stream, span=15):
    level = None
    for value in stream:
        level = value if level is None else level + 2 / (span + 1) * (value - level)
        yield level


def weights(prices):
    closes = prices["QQQ"].dropna()
    stream = smoothed(smoothed(map(math.log, closes)))
    changes = [after - before for before, after in pairwise(stream)]
    return pd.DataFrame({"QQQ": [float(change > 0) for change in changes]}, index=closes.index[1:])
