"""The one comparison, against the rule applied cell by cell."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parity_pipeline import check, diff
from parity_pipeline.calendars import XNYS
from parity_pipeline.targets import Allocations
from tests.support.build import case

DATES = pd.DatetimeIndex(XNYS.sessions(date(2022, 1, 3), date(2023, 6, 30)))


def frame(**columns):
    return pd.DataFrame(columns, DATES[:10], dtype=float)


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.sampled_from([2, 5, 300]), st.sampled_from([3, 120]))
def test_counts_cells_and_the_largest_gap(seed, allocations, assets):
    random = np.random.default_rng(seed)
    table = random.choice([0, 0, 0.25, -0.5, 1e-7], (allocations, assets)) * random.integers(1, 3, (allocations, 1))
    table[0, 0] = 1
    names, rows = [f"A{number:03}" for number in range(assets)], random.integers(0, allocations, len(DATES))
    rows[0] = 0
    old = pd.DataFrame(table[rows], DATES, names)
    new = (old + random.choice([0] * 50 + [5e-7, 0.01], old.shape) * random.random(old.shape)).iloc[:, : assets - 1]
    report = diff(old, new)
    pair, gaps = report["diff"], (old - new.reindex(columns=names, fill_value=0.0)).abs()
    cells, wrong = (old != 0) | (gaps != 0), gaps > 1e-6
    assert (pair.matched_cells, pair.mismatched_cells) == ((cells & ~wrong).sum().sum(), wrong.sum().sum())
    assert pair.divergent_sessions == wrong.any(axis=1).sum()
    assert abs(pair.largest_gap.old - pair.largest_gap.new) == gaps.max().max()
    assert gaps.loc[str(pair.largest_gap.date), pair.largest_gap.asset] == gaps.max().max()
    listed = report.mismatches
    assert list(zip(listed["date"], listed["asset"], strict=True)) == list(wrong.stack().loc[lambda one: one].index)


def test_a_gap_of_exactly_the_tolerance_matches():
    tolerance = 2**-10
    assert diff(frame(SPY=0.5), frame(SPY=0.5 + tolerance), tolerance=tolerance)
    assert not diff(frame(SPY=0.5), frame(SPY=np.nextafter(0.5 + tolerance, 1)), tolerance=tolerance)
    assert diff(frame(SPY=0.5), frame(SPY=0.5), tolerance=0)


@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ({"SPY": 1e-9}, {"QQQ": 1e-9}, False),
        ({"SPY": 1e-6}, {"SPY": 1e-6}, False),
        ({"SPY": 1e-6}, {"SPY": 1.5e-6}, True),
        ({"SPY": -1.5e-6}, {"SPY": -1e-6}, True),
    ],
)
def test_a_pass_needs_a_matched_weight_above_the_tolerance(old, new, passes):
    assert diff(frame(**old), frame(**new))["diff"].failed_checks == ([] if passes else ["not_vacuous"])


def test_a_large_weight_that_differs_does_not_make_dust_count():
    assert diff(frame(SPY=1e-9, IEF=1), frame(SPY=1e-9))["diff"].failed_checks == ["weights_agree", "not_vacuous"]


def test_weights_that_overflow_never_match(prices):
    pair = case("canonical")
    pair["v04"]["universe"].append({"id": "again", "symbol": "IEF"})
    pair["v04"]["rules"]["else"]["weights"] = {"us:IEF": 1e308, "again": 1e308}
    assert not check(pair, prices)


def test_a_ticker_named_cash_is_an_asset_unless_it_makes_each_row_whole():
    assert diff(frame(SPY=0.6), frame(SPY=0.6, CASH=0.4))
    assert diff(frame(SPY=0.6), frame(SPY=0.6, CASH=0.3))["diff"].largest_gap.asset == "CASH"


def test_rows_with_one_checksum_stay_apart():
    weights = np.random.default_rng(0).choice([0.0, -0.0, 0.5, -0.5, 2.0], (5000, 7))
    table, rows = Allocations.distinct(tuple("ABCDEFG"), weights)
    np.testing.assert_array_equal(table.weights[rows], weights)
    assert len(table) == len(np.unique(np.vstack([weights + 0.0, np.zeros(7)]), axis=0))
