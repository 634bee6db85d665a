"""The canonical strategy in bt, as an engine command: the request on stdin, target weights on stdout."""

import json
import sys

import bt
import pandas as pd

request = json.load(sys.stdin)
prices = pd.DataFrame(
    {symbol: pd.Series(bars["closes"], pd.to_datetime(bars["dates"])) for symbol, bars in request["prices"].items()}
)
average = prices["SPY"].rolling(200).mean()
targets: list[dict[str, object]] = []


class WeighByTrend(bt.Algo):
    def __call__(self, strategy: bt.Strategy) -> bool:
        if pd.isna(average[strategy.now]):
            return False
        is_rising = prices["SPY"][strategy.now] > average[strategy.now]
        strategy.temp["weights"] = {"SPY": 0.6, "QQQ": 0.4} if is_rising else {"IEF": 1.0}
        return True


class RecordTargets(bt.Algo):
    """The gate compares targets. A backtest's `security_weights` are realized weights, which drift with prices."""

    def __call__(self, strategy: bt.Strategy) -> bool:
        targets.append({"date": f"{strategy.now:%Y-%m-%d}", "weights": strategy.temp["weights"], "rebalance": True})
        return True


week_ends = bt.algos.RunWeekly(run_on_first_date=False, run_on_end_of_period=True, run_on_last_date=True)
strategy = bt.Strategy("trend", [week_ends, WeighByTrend(), RecordTargets(), bt.algos.Rebalance()])
bt.Backtest(strategy, prices.loc[request["from"] : request["to"]], progress_bar=False).run()
json.dump(targets, sys.stdout)
