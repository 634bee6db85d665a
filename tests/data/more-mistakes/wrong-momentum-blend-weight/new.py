import pandas as pd


class Canary:
    def __init__(self, close):
        self.momentum = (
            12 * close / close.shift(21) + 4 * close / close.shift(63) + 2 * close / close.shift(126) + close / close.shift(252) - 19
        ).dropna()

    def weak(self):
        return self.momentum < 0


def weights(prices):
    emerging, bonds = Canary(prices["EEM"]), Canary(prices["IEF"])
    alarm = emerging.weak() & bonds.weak()
    return pd.DataFrame({"QQQ": 1.0 - alarm, "GLD": 1.0 * alarm})
