"""One contract for every adapter, run against the real backtester."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from parity_pipeline.engines.function.interface import ProgramError
from parity_pipeline.engines.function.named import function_named
from tests.engines.scripted import play

SCRIPTED = Path(play.__file__).parent
DAYS = [f"2024-03-{day:02}" for day in (4, 5, 6, 7, 8, 11, 12, 13)]
ZIPLINE = pytest.param("zipline", marks=pytest.mark.install)
every_backtester = pytest.mark.parametrize("backtester", ["bt", "backtrader", ZIPLINE])
with_a_broker = pytest.mark.parametrize("backtester", ["backtrader", ZIPLINE])


@pytest.fixture
def closes():
    steps = np.random.default_rng(1).normal(0, 0.01, (len(DAYS), 3))
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), pd.to_datetime(DAYS), ["IEF", "QQQ", "SPY"])


@pytest.fixture
def record(backtester, closes, request, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    python = request.getfixturevalue("zipline_python") if backtester == "zipline" else None
    function = function_named(f"in_{backtester}.py:weights", SCRIPTED, python=python)

    def run(steps_by_session):
        script = {DAYS[session]: steps for session, steps in steps_by_session.items()}
        played = function.apply(play, closes, script=script)
        return pd.DataFrame.from_dict(played["rows"], orient="index"), played["notes"]

    return run


@every_backtester
def test_targets_hold_from_the_day_they_are_asked_for_and_do_not_drift(record):
    table, notes = record(
        {
            1: [["target", "SPY", 1 / 3], ["target", "QQQ", 0.5]],
            4: [["target", "SPY", 1 / 3], ["target", "QQQ", 0.5]],
            7: [["target", "SPY", 0], ["target", "QQQ", 0], ["target", "IEF", -0.25]],
        }
    )
    assert list(table.index) == DAYS[1:]
    assert table[["IEF", "QQQ", "SPY"]].to_numpy().tolist() == [[0, 0.5, 1 / 3]] * 6 + [[-0.25, 0, 0]]
    assert list(table.index[table["rebalance"]]) == [DAYS[1], DAYS[4], DAYS[7]]
    assert len(notes) == 1
    assert "Holdings were not compared" in notes[0]


@every_backtester
def test_an_order_for_one_asset_leaves_the_others(record):
    table, _ = record({0: [["one_target", "SPY", 0.4]], 2: [["one_target", "QQQ", 0.3]], 5: [["close", "SPY", 0]]})
    assert table["SPY"].tolist() == [0.4] * 5 + [0] * 3
    assert table["QQQ"].tolist() == [0] * 2 + [0.3] * 6


@every_backtester
def test_a_target_too_small_for_one_share_is_recorded(record):
    assert record({0: [["target", "SPY", 1e-5]]})[0]["SPY"].tolist() == [1e-5] * 8


@every_backtester
def test_a_strategy_that_never_trades_holds_nothing(record):
    table, _ = record({})
    assert len(table) == len(DAYS)
    assert not table.to_numpy().any()


@every_backtester
def test_a_symbol_may_list_late(record, closes):
    closes.iloc[:3, 0] = np.nan
    table, _ = record({1: [["target", "SPY", 0.5]], 4: [["target", "SPY", 0.5], ["target", "IEF", 0.25]]})
    assert table["IEF"].tolist() == [0] * 3 + [0.25] * 4


@every_backtester
@pytest.mark.parametrize("session", [3, 7])
@pytest.mark.parametrize("kind", ["shares", "money", "behind_the_back", "caught"])
def test_an_order_that_is_no_target_is_refused_by_name(record, backtester, kind, session):
    methods = {
        "shares": {"bt": "transact", "backtrader": "buy", "zipline": "order"},
        "money": {"bt": "allocate", "backtrader": "order_target_value", "zipline": "order_target_value"},
        "behind_the_back": {"bt": "transact", "backtrader": "broker.buy", "zipline": "batch_market_order"},
        "caught": {"bt": "rebalance", "backtrader": "sell", "zipline": "order_percent"},
    }
    method = methods[kind][backtester]
    with pytest.raises(ProgramError, match=rf"on {DAYS[session]}, .*`{method}`.* of SPY.* is not a target weight"):
        record({1: [["target", "SPY", 0.5]], session: [[kind, "SPY", 1000]]})


@every_backtester
def test_a_target_that_is_no_number_is_refused(record):
    with pytest.raises(ProgramError, match=f"on {DAYS[2]}, a target of nan for SPY"):
        record({2: [["target", "SPY", float("nan")]]})


@with_a_broker
def test_a_limit_order_is_refused(record):
    with pytest.raises(ProgramError, match=r"`order_target_percent` of SPY (as a Limit order|with limit_price)"):
        record({1: [["limit", "SPY", 90]]})


@with_a_broker
def test_two_orders_that_the_broker_would_add_up_are_refused(record):
    with pytest.raises(ProgramError, match=f"on {DAYS[4]}, a second order for SPY"):
        record({1: [["target", "SPY", 0.5]], 4: [["close", "SPY", 0], ["target", "SPY", 0.7]]})


@with_a_broker
def test_rejected_orders_are_counted_and_their_targets_kept(record, backtester, closes):
    closes.iloc[3:, 0] = np.nan  # zipline rejects an order for a delisted asset, and backtrader one beyond its cash
    asset = "IEF" if backtester == "zipline" else "QQQ"
    table, notes = record({1: [["target", "SPY", 0.9]], 5: [["target", asset, 0.9]]})
    assert table[asset].iloc[-1] == 0.9
    assert f"{backtester} rejected 1 of 2 orders" in notes[1]


@pytest.mark.parametrize("backtester", [ZIPLINE])
def test_cancelled_orders_are_counted(record):
    assert "1 of 1 orders were cancelled" in record({1: [["cancelled", "SPY", 0.9]]})[1][1]


@pytest.mark.parametrize("backtester", [ZIPLINE])
def test_zipline_sees_the_closes_to_the_last_digit(record, closes):
    table, _ = record({4: [["history", "IEF", 1000], ["pipeline", "QQQ", 1000], ["current", "SPY", 1000]]})
    seen = [closes["IEF"].iloc[2], closes["QQQ"].iloc[3], closes["SPY"].iloc[4]]
    assert table.iloc[0][["IEF", "QQQ", "SPY"]].tolist() == [close / 1000 for close in seen]
    with pytest.raises(ProgramError, match="raise warm_up, now 0"):
        record({1: [["history", "IEF", 1000]]})


@pytest.mark.parametrize("backtester", ["bt"])
def test_bt_sets_cash_aside_and_sells_what_it_is_not_given(record):
    table, _ = record({0: [["target", "SPY", 1]], 7: [["target", "QQQ", 1], ["cash", "", 0.25]]})
    assert table.iloc[-1].tolist() == [0, 0.75, 0, True]


def test_bt_leaves_the_strategy_alone_and_refuses_a_tree(closes):
    import bt

    from parity_pipeline.engines.backtesters.bt import record_targets

    strategy = bt.Strategy("inner", [bt.algos.WeighSpecified(SPY=1.0), bt.algos.Rebalance()])
    assert record_targets(strategy, closes, commissions=lambda shares, price: 5.0)["SPY"].tolist() == [1] * 8
    assert (type(strategy), type(strategy.stack.algos[1])) == (bt.Strategy, bt.algos.Rebalance)
    with pytest.raises(ValueError, match="outer holds the strategy inner"):
        record_targets(bt.Strategy("outer", [bt.algos.Rebalance()], children=[strategy]), closes)


def test_backtrader_records_beneath_an_override_and_dates_a_timer_by_its_bar(closes):
    import backtrader

    from parity_pipeline.engines.backtesters.backtrader import record_targets

    class WithBuffer(backtrader.Strategy):
        params = (("invested", 1.0),)

        def __init__(self):
            self.add_timer(when=backtrader.timer.SESSION_END, weekdays=[3])

        def order_target_percent(self, data, target):
            return super().order_target_percent(data, target * self.p.invested)

        def notify_timer(self, timer, when):
            self.order_target_percent("SPY", 1.0)

    table = record_targets(WithBuffer, closes, cerebro=backtrader.Cerebro(), invested=0.9)
    assert table.loc[table["rebalance"], "SPY"].to_dict() == {pd.Timestamp(DAYS[2]): 0.9, pd.Timestamp(DAYS[7]): 0.9}
