"""What every contender shares: `SCRIPT PRICES FLEET REPEATS` prints each pair's mismatched cells and the best time.

A pair here is weekly: one symbol above its SMA holds one allocation, and otherwise another.
"""

import json
import sys
import time
from typing import NamedTuple

ASSETS = ["SPY", "QQQ", "IEF"]
START = "2021-06-04"  # a Friday after every average has a value
TOLERANCE = 1e-6


class Side(NamedTuple):
    symbol: str
    period: int
    above: list[float]
    below: list[float]


def read_fleet(path):
    """Each pair as its old and its new side."""
    pairs = []
    with open(path) as lines:
        for pair in map(json.loads, lines):
            rules, spec = pair["v03"]["rules"], pair["v04"]
            average, feature = rules[0]["when"][0]["indicator2"], spec["features"][1]
            holds = (dict(rule["hold"]) for rule in rules)
            old = Side(average["ticker"], average["lookback"], *([hold.get(a, 0.0) for a in ASSETS] for hold in holds))
            leaves = (spec["rules"][branch]["weights"] for branch in ("then", "else"))
            weights = ([leaf.get(f"us:{asset}", 0.0) for asset in ASSETS] for leaf in leaves)
            pairs.append((old, Side(feature["asset"]["symbol"], feature["period"], *weights)))
    return pairs


def read_prices(path):
    import pandas as pd

    return pd.read_csv(path, index_col="date", parse_dates=True)


def main(compare, load=read_prices):
    """With repeats, the first round only warms up. Each round starts from the fleet file and loaded prices."""
    prices, fleet, repeats = load(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        mismatched = compare(prices, fleet)
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"seconds": min(seconds[1:] or seconds), "mismatched": [int(count) for count in mismatched]}))
