import pandas as pd


class Turtle:
    def __init__(self):
        self.seen = []
        self.position = self.order = 0.0

    def step(self, close):
        self.position = self.order
        if len(self.seen) >= 55:
            ceiling, floor = max(self.seen[-55:]), min(self.seen[-20:])
            if close > ceiling:
                self.order = 1.0
            elif close < floor:
                self.order = 0.0
        self.seen.append(close)
        return self.order


def weights(prices):
    turtle = Turtle()
    closes = prices["QQQ"].dropna()
    return pd.DataFrame({"QQQ": [turtle.step(close) for close in closes]}, index=closes.index)
