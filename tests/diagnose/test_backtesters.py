import pandas as pd
import pytest

from tests.diagnose.inquiries import first_finding, inquiry_of, sample_prices

backtrader = pytest.importorskip("backtrader")

from parity_pipeline.engines.backtesters.backtrader import record_targets  # noqa: E402

PRICES = sample_prices()[["SPY"]][:400]


def research(prices):
    fast, slow = prices["SPY"].rolling(10).mean(), prices["SPY"].rolling(30).mean()
    return pd.DataFrame({"SPY": 0.5 * (fast > slow)})[30:]


class Crossing(backtrader.Strategy):
    params = (("average", backtrader.ind.SMA), ("margin", None))

    def __init__(self):
        self.fast = backtrader.ind.SMA(period=10)
        self.slow = self.p.average(period=30)
        self.lead = self.fast - self.slow

    def next(self):
        if len(self) > 30:
            is_up = self.lead[0] > 0 if self.p.margin is None else self.fast > self.slow[0] + self.p.margin
            self.order_target_percent(target=0.5 * is_up)


def test_an_indicator_that_the_strategy_never_reads_itself_is_a_measure():
    port = inquiry_of(research, lambda prices: record_targets(Crossing, prices, average=backtrader.ind.EMA), PRICES)
    finding = first_finding(port)
    assert finding.cause == "feature"
    assert finding.measures[1].name == "self.slow"
    assert "EMA, span 30) of SPY, seeded from the simple average" in finding.text


def test_a_margin_on_equal_indicators_is_a_rule():
    port = inquiry_of(research, lambda prices: record_targets(Crossing, prices, margin=1.0), PRICES)
    assert first_finding(port).cause == "rules"
