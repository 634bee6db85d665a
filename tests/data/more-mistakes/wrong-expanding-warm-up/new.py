import bisect

import pandas as pd


def weights(prices):
    seen, rows = [], {}
    for day, value in prices["QQQ"].pct_change().rolling(10).std().dropna().items():
        bisect.insort(seen, value)
        if len(seen) >= 250:
            share = bisect.bisect(seen, value) / len(seen)
            rows[day] = [1 - share, share]
    return pd.DataFrame.from_dict(rows, orient="index", columns=["QQQ", "IEF"])
