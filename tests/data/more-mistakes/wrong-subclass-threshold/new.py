from abc import ABC, abstractmethod
from functools import cached_property

import pandas as pd


class Strategy(ABC):
    def __init__(self, prices):
        self.prices = prices

    @abstractmethod
    def signals(self): ...

    def __call__(self):
        chosen = self.signals().iloc[130:]
        return chosen.div(chosen.sum(axis=1).clip(lower=1), axis=0)


class NearHigh(Strategy):
    @cached_property
    def nearness(self):
        return self.prices / self.prices.rolling(126).max()

    @cached_property
    def skew(self):
        return self.prices.pct_change().rolling(60).skew()

    def signals(self):
        return (self.nearness > 0.90) & (self.skew < 0.25)


def weights(prices):
    return NearHigh(prices)()
