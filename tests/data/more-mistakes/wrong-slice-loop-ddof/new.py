import pandas as pd

ENTER, LEAVE = -1.8, 0.0


def standardise(values):
    mean = sum(values) / len(values)
    deviation = (sum((value - mean) ** 2 for value in values) / (len(values) - 1)) ** 0.5
    return (values[-1] - mean) / deviation


def weights(prices):
    series = prices["EFA"].dropna()
    closes, long, path = list(series), False, []
    for end in range(1, len(closes) + 1):
        if end >= 15:
            stretch = standardise(closes[end - 15 : end])
            long = stretch <= LEAVE if long else stretch < ENTER
        path.append(float(long))
    return pd.DataFrame({"EFA": path}, index=series.index)
