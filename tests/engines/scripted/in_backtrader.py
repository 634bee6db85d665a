import contextlib

import backtrader as bt

from parity_pipeline.engines.backtesters.backtrader import record_targets


class Play(bt.Strategy):
    params = (("script", None),)

    def prenext(self):
        self.next()

    def next(self):
        for kind, asset, amount in self.p.script.get(f"{self.datetime.date(0)}", []):
            if kind in ("target", "one_target"):
                self.order_target_percent(asset, target=amount)
            elif kind == "close":
                self.close(self.getdatabyname(asset))
            elif kind == "shares":
                self.buy(asset, size=amount)
            elif kind == "money":
                self.order_target_value(asset, amount)
            elif kind == "limit":
                self.order_target_percent(asset, 0.5, exectype=bt.Order.Limit, price=amount)
            elif kind == "cancelled":
                self.cancel(self.order_target_percent(asset, amount))
            elif kind == "behind_the_back":
                self.broker.buy(self, self.getdatabyname(asset), amount)
            elif kind == "caught":
                with contextlib.suppress(Exception):
                    self.sell(asset, size=amount)


def weights(prices, script):
    return record_targets(Play, prices, script=script)
