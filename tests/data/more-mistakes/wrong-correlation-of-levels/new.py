from dataclasses import dataclass

import pandas as pd


@dataclass
class HedgeSwitch:
    lookback: int = 60

    def fit(self, prices):
        stocks, bonds = prices["SPY"], prices["TLT"]
        self.rho = stocks.rolling(self.lookback).corr(bonds).iloc[self.lookback :]
        return self

    def allocate(self):
        rows = [{"SPY": 0.6, "TLT" if value < 0 else "GLD": 0.4} for value in self.rho]
        return pd.DataFrame(rows, index=self.rho.index).fillna(0.0)


def weights(prices):
    return HedgeSwitch().fit(prices).allocate()
