"""momentum.py in backtrader."""

import backtrader as bt

from parity_pipeline.engines.backtesters.backtrader import record_targets


class Momentum(bt.Strategy):
    def __init__(self):
        self.momentum = {feed: bt.ind.PctChange(feed, period=126) for feed in self.datas}
        # A population deviation, where the original has a sample's. The factor between them cancels in the weights.
        self.volatility = {feed: bt.ind.StdDev(bt.ind.PctChange(feed, period=1), period=63) for feed in self.datas}

    def next(self):
        if self.data.datetime.date(0).month == self.data.datetime.date(-1).month:
            return
        chosen = sorted(self.datas, key=lambda feed: -self.momentum[feed][0])[:2]
        inverse = {feed: 1 / self.volatility[feed][0] for feed in chosen}
        targets = {feed: inverse.get(feed, 0) / sum(inverse.values()) for feed in self.datas}
        value = self.broker.getvalue()
        sales_first = sorted(self.datas, key=lambda feed: targets[feed] * value - self.broker.getvalue([feed]))
        for feed in sales_first:
            self.order_target_percent(feed, targets[feed])


def weights(prices):
    return record_targets(Momentum, prices)
