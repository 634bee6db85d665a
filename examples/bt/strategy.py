"""momentum.py in bt."""

import bt

from parity_pipeline.engines.backtesters.bt import record_targets


class WeighTopTwo(bt.Algo):
    """bt's own SelectMomentum and WeighInvVol look back by calendar days, and the original by sessions."""

    def __call__(self, target):
        closes = target.universe.dropna().tail(127)
        if len(closes) < 127:
            return False
        momentum = closes.iloc[-1] / closes.iloc[0] - 1
        inverse = 1 / closes[momentum.nlargest(2).index].pct_change().tail(63).std()
        target.temp["weights"] = inverse / inverse.sum()
        return True


strategy = bt.Strategy("momentum", [bt.algos.RunMonthly(run_on_last_date=True), WeighTopTwo(), bt.algos.Rebalance()])


def weights(prices):
    return record_targets(strategy, prices)
