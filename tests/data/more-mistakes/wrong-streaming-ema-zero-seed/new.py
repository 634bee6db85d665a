import pandas as pd


class RunningAverage:
    def __init__(self, length):
        self.gain = 2 / (length + 1)
        self.value = None
        self.count = 0

    def update(self, price):
        if self.value is None:
            self.value = 0.0
        self.value += self.gain * (price - self.value)
        self.count += 1


class Strategy:
    def __init__(self):
        self.average = RunningAverage(150)

    def on_bar(self, price):
        self.average.update(price)
        if self.average.count <= 20:
            return None
        return {"SPY": 1.0} if price > self.average.value else {"TLT": 1.0}


def weights(prices):
    strategy, orders = Strategy(), {}
    for when, price in prices["SPY"].dropna().items():
        target = strategy.on_bar(price)
        if target:
            orders[when] = target
    return pd.DataFrame(list(orders.values()), index=list(orders)).fillna(0.0)
