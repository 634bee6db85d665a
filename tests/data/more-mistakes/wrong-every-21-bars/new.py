import pandas as pd


class RiskParity:
    assets = ["SPY", "TLT", "GLD", "VNQ"]

    def __init__(self, prices):
        self.risk = prices[self.assets].pct_change().rolling(40).std().dropna()

    def is_due(self, bar):
        return bar % 21 == 0

    def target(self, bar):
        budget = 1 / self.risk.iloc[bar]
        return budget / budget.sum()

    def run(self):
        return pd.DataFrame([self.target(bar) for bar in range(len(self.risk)) if self.is_due(bar)])


def weights(prices):
    return RiskParity(prices).run()
