import contextlib

import bt

from parity_pipeline.engines.backtesters.bt import record_targets


class Play(bt.Algo):
    def __init__(self, script):
        super().__init__()
        self.script = script

    def __call__(self, strategy):
        for kind, asset, amount in self.script.get(f"{strategy.now:%Y-%m-%d}", []):
            if kind == "target":
                strategy.temp.setdefault("weights", {})[asset] = amount
            elif kind == "one_target":
                strategy.rebalance(amount, asset)
            elif kind == "close":
                strategy.close(asset)
            elif kind == "cash":
                strategy.temp["cash"] = amount
            elif kind == "shares":
                strategy.transact(amount, asset)
            elif kind == "money":
                strategy.allocate(amount, asset)
            elif kind == "behind_the_back":
                strategy[asset].transact(amount)
            elif kind == "caught":
                with contextlib.suppress(Exception):
                    strategy.rebalance(0.5, asset, base=amount)
        return True


def weights(prices, script):
    return record_targets(bt.Strategy("scripted", [Play(script), bt.algos.Or([bt.algos.Rebalance()])]), prices)
