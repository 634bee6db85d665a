from typing import NamedTuple

import numpy as np
import pandas as pd


class Facts(NamedTuple):
    name: str
    gain: float
    risk: float


def facts(name, closes):
    return Facts(name, closes[-1] / closes[-85] - 1, np.std(np.diff(closes[-43:]) / closes[-43:-1], ddof=1))


def choose(everything):
    by_gain = sorted(everything, key=lambda one: one.gain)
    by_calm = sorted(everything, key=lambda one: -one.risk)
    return sorted(everything, key=lambda one: by_gain.index(one) + 0.51 * by_calm.index(one))[-4:]


def weights(prices):
    days = prices.index[84:]
    rows = {}
    for day in days[~days.to_period("M").duplicated(keep="last")]:
        everything = [facts(name, prices.loc[:day, name].to_numpy()) for name in prices]
        rows[day] = {one.name: 0.25 for one in choose(everything)}
    return pd.DataFrame(rows).T.fillna(0.0)
