import heapq
import math
from collections import defaultdict

import pandas as pd


def weights(prices):
    ends = prices[~prices.index.to_period("M").duplicated(keep="last")]
    gains, previous, records = defaultdict(list), None, []
    for day, quotes in ends.to_dict("index").items():
        if previous:
            for name, quote in quotes.items():
                gains[name].append(quote / previous[name] - 1)
        previous = quotes
        scores = {name: sum(past[-6:]) for name, past in gains.items() if len(past) >= 6}
        records += [(day, name, 0.5) for name in heapq.nlargest(2, scores, key=scores.get)]
    table = pd.DataFrame(records, columns=["day", "name", "share"])
    return table.pivot(index="day", columns="name", values="share").fillna(0.0)
