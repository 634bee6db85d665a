import sys

import numpy as np
import pandas as pd
import pytest

from parity_pipeline.diagnose import feature, rules
from parity_pipeline.diagnose.programs import Measure, Program, measures_on
from parity_pipeline.engines.function.named import function_named
from tests.diagnose.inquiries import inquiry_of, inquiry_with_targets, program, sample_prices
from tests.diagnose.styles import rotation, trend

PRICES = sample_prices()[:600]
DAY = pd.Timestamp("2015-06-15")


def above(bars, margin=1.0, **options):
    def weights(prices):
        average = prices["SPY"].rolling(bars, **options).mean()
        is_up = prices["SPY"] > margin * average
        return pd.DataFrame({"SPY": is_up, "IEF": ~is_up}).astype(float)

    return weights


def test_code_namespaces_and_trace_hooks_are_left_as_they_were():
    lines = set()

    def debugger(frame, event, argument):
        if frame.f_code.co_filename != trend.__file__:
            return None
        lines.add(frame.f_lineno)
        return debugger

    inquiry = inquiry_of(trend.plain, above(100), PRICES)
    code, names, earlier = trend.plain.__code__, set(vars(trend)), sys.gettrace()
    sys.settrace(debugger)
    try:
        measures_on(inquiry, "old", DAY)
        assert sys.gettrace() is debugger
    finally:
        sys.settrace(earlier)
    assert trend.plain.__code__ is code
    assert set(vars(trend)) == names
    assert code.co_firstlineno + 2 in lines


def test_a_helper_module_is_read_in_the_functions_own_process(tmp_path):
    (tmp_path / "averages.py").write_text("def level(close):\n    mean = close.rolling(40).mean()\n    return mean\n")
    (tmp_path / "live.py").write_text(
        "import averages\n\n"
        "def weights(prices):\n"
        "    is_up = prices.SPY.gt(averages.level(prices.SPY)).astype(float)\n"
        "    return is_up.to_frame('SPY').assign(IEF=1 - is_up)\n"
    )
    new = program(function_named("live.py:weights", tmp_path), PRICES)
    finding = feature.find(inquiry_of(above(50), new, PRICES))
    assert "`mean` (averages.py:2) is the 40-bar simple moving average" in finding.text
    pd.testing.assert_series_equal(
        finding.measures[1].values, PRICES["SPY"].rolling(40).mean().dropna(), check_names=False
    )


@pytest.mark.parametrize(("new", "cause"), [(above(40), "feature"), (above(50, margin=1.01), "rules")])
def test_measures_that_are_given_stand_for_variables(new, cause):
    given = [
        Measure("sma(SPY, 50)", "v04.json", PRICES["SPY"].rolling(50).mean()),
        Measure("SPY", "v04.json", PRICES["SPY"]),
    ]
    new = program(new, PRICES)
    targets = program(above(50), PRICES).rerun(PRICES), new.rerun(PRICES)
    inquiry = inquiry_with_targets(Program("v04.json", measures=given), new, PRICES, *targets)
    finding = feature.find(inquiry) or rules.find(inquiry)
    assert finding.cause == cause
    assert "`sma(SPY, 50)` (v04.json)" in finding.text


def test_a_warm_up_that_one_side_trades_through_is_a_measures_fault():
    inquiry = inquiry_of(above(200), above(200, min_periods=1), PRICES)
    assert "the old side has none" in feature.find(inquiry).text
    assert rules.find(inquiry) is None


def test_a_missing_price_that_blanks_one_average_is_a_measures_fault():
    prices = PRICES.copy()
    prices.loc["2015-02-02", "SPY"] = np.nan
    finding = feature.find(inquiry_of(above(50), lambda prices: above(50)(prices.dropna()), prices))
    assert "missing prices" in finding.text


def test_a_measure_out_of_sight_is_not_taken_to_agree():
    def with_hidden_filter(bars):
        is_calm = eval(f"lambda moves: moves.rolling({bars}).std() < 0.008")  # it has no source to read

        def weights(prices):
            return above(50)(prices).mul(is_calm(prices["SPY"].pct_change()), axis="index")

        return weights

    inquiry = inquiry_of(with_hidden_filter(20), with_hidden_filter(40), PRICES)
    assert len(inquiry.differing)
    assert feature.find(inquiry) is None
    assert rules.find(inquiry) is None


@pytest.mark.parametrize("fault", [SystemExit, RecursionError, ValueError])
def test_a_function_that_fails_when_watched_gives_no_finding_and_gets_its_code_back(fault):
    calls = []

    def weights(prices):
        calls.append(1)
        if len(calls) > 1:
            raise fault
        return above(40)(prices)

    code, inquiry = weights.__code__, inquiry_of(above(50), weights, PRICES)
    assert (feature.find(inquiry), rules.find(inquiry), measures_on(inquiry, "new", DAY)) == (None, None, [])
    assert weights.__code__ is code


def test_a_passing_pair_shows_its_measures_on_a_date():
    inquiry = inquiry_of(trend.plain, rotation.objects, PRICES)
    average = PRICES["SPY"].rolling(150).mean()[DAY]
    inquiry_that_passes = inquiry_of(trend.plain, trend.plain, PRICES)
    assert measures_on(inquiry_that_passes, "new", DAY)[0].startswith(
        f"`average` (trend.py:12) = {average:.6g}, the 150-bar"
    )
    assert all(line.endswith("(on 2015-05-29)") for line in measures_on(inquiry, "new", DAY)[:3])
    assert measures_on(inquiry_that_passes, "old", PRICES.index[3]) == []


def test_texts_stay_short_with_many_assets():
    moves = np.random.default_rng(0).normal(0, 0.01, (900, 300))
    prices = pd.DataFrame(np.exp(moves.cumsum(axis=0)), sample_prices().index[:900], [f"S{n:03}" for n in range(300)])

    def best(bars, count):
        return lambda prices: (prices.pct_change(bars)[100::21].rank(axis=1, ascending=False) <= count) / count

    period, count = (inquiry_of(best(60, 30), other, prices) for other in (best(50, 30), best(60, 20)))
    assert len(feature.find(period).text) < 500
    assert len(rules.find(count).text) < 500
    assert 0 < len(measures_on(count, "old", prices.index[310])) <= 8
