"""Running functions and commands again never raises, and never changes a verdict."""

import pickle
import sys
from itertools import count

import numpy as np

from parity_pipeline import check, diff
from parity_pipeline.diagnose import feature
from tests.diagnose.frames import closes, result
from tests.support.build import PRICES, case, write, write_pair


def trend(prices, bars=20):
    average = prices.rolling(bars).mean()
    return (prices > average).iloc[40:] / 3


def slower(prices):
    return trend(prices, 30)


def test_a_program_that_does_not_repeat_itself_gets_no_cause():
    seeds = count()
    pair = result(trend, lambda prices: trend(prices) * np.random.default_rng(next(seeds)).random(), closes())
    assert (pair.verdict, pair.cause) == ("fail", "unexplained")
    assert "cannot be gated" in pair.finding


def test_a_program_that_exits_when_run_again_still_fails():
    calls = count()
    pair = result(trend, lambda prices: sys.exit(3) if next(calls) else slower(prices), closes())
    assert (pair.verdict, pair.cause) == ("fail", "unexplained")
    assert "run again" in pair.finding


def test_an_error_in_looking_inside_is_told(monkeypatch):
    monkeypatch.setattr(feature, "find", lambda inquiry: 1 / 0)
    pair = result(trend, slower, closes())
    assert (pair.verdict, pair.cause) == ("fail", "unexplained")
    assert "ZeroDivisionError" in pair.finding


def test_a_passing_pair_is_run_once():
    calls = []
    assert result(trend, lambda prices: calls.append(1) or trend(prices), closes()).verdict == "pass"
    assert len(calls) == 1


def test_the_measure_behind_a_factor_is_told():
    def sized(ddof):
        def weights(prices):
            risk = prices["A"].pct_change().rolling(20).std(ddof=ddof)
            return (0.002 / risk).to_frame().dropna()

        return weights

    pair = result(sized(1), sized(0), closes())
    assert (pair.cause, "population" in pair.finding) == ("scale", True)


def test_the_measures_that_differ_can_be_drawn_elsewhere():
    report = diff(trend, slower, closes())
    plots = pickle.loads(pickle.dumps(report.checked[0].evidence.plots))
    old, new = (plot.curves(None)[0].values for plot in plots)
    assert report.pairs[0].cause == "feature"
    assert ["20-bar" in plots[0].title, "30-bar" in plots[1].title] == [True, True]
    assert np.nanmax(abs(old - new)) > 1


PEEKING = """
import json, sys
bars = json.load(sys.stdin)["prices"]["A"]
print("date,A")
for day, close, following in zip(bars["dates"], bars["closes"], bars["closes"][1:]):
    print(f"{day},{int(following > close)}")
"""


def test_a_command_that_looks_ahead_is_caught():
    closes().to_csv("prices.csv")
    ((closes()[["A"]].diff() > 0) * 1).to_csv("old.csv")
    write("engine.py", PEEKING)
    write("parity.toml", '[pair.p]\nold = "old.csv"\nnew = { command = ["python", "-S", "engine.py"] }\n')
    pair = check("p", "prices.csv", end="2022-06-30").pairs[0]
    assert (pair.cause, "new side" in pair.finding) == ("look_ahead", True), pair.finding


def test_a_live_history_that_lags_is_named():
    folder = write_pair("pair", case("canonical"))
    targets = diff(folder / "v03.json", folder / "v04.json", PRICES).checked[0].evidence
    targets.old.to_frame(targets.window.days).shift(1).iloc[1:].to_csv(folder / "v03_history.csv")
    pair = check(folder, PRICES).pairs[0]
    assert (pair.failed_checks, pair.cause) == (["history_agrees"], "delay")
    assert "1 session later" in pair.finding
