import numpy as np
import pandas as pd

from parity_pipeline.diagnose import look_ahead
from parity_pipeline.diagnose.programs import Program, unrepeatable
from parity_pipeline.errors import InputError
from tests.diagnose.inquiries import inquiry_of, inquiry_with_targets, program, sample_prices

PRICES = sample_prices()[["IEF", "SPY"]][:700]


def trend(*, ahead=0, margin=0.0, fills_back=False, month_ends=False):
    def weights(prices):
        average = prices["SPY"].rolling(20).mean()
        gap = (prices["SPY"] / (average.bfill() if fills_back else average) - 1).shift(-ahead)
        targets = (gap > margin).astype(float).to_frame("SPY")
        return targets.groupby(targets.index.to_period("M")).tail(1) if month_ends else targets

    return weights


def test_the_side_that_reads_tomorrow_is_named_with_a_mismatched_date():
    inquiry = inquiry_of(trend(ahead=1), trend(), PRICES)
    text = look_ahead.find(inquiry).text
    assert text.startswith("The old side")
    assert any(f"{day:%Y-%m-%d}" in text for day in inquiry.differing)


def test_honest_month_end_code_is_not_accused():
    assert look_ahead.find(inquiry_of(trend(month_ends=True), trend(month_ends=True, margin=0.02), PRICES)) is None


def test_a_look_ahead_that_both_share_explains_nothing():
    assert look_ahead.find(inquiry_of(trend(ahead=1), trend(ahead=1, margin=0.01), PRICES)) is None


def test_a_look_ahead_in_the_warm_up_does_not_explain_later_mismatches():
    assert look_ahead.find(inquiry_of(trend(), trend(fills_back=True, margin=0.01), PRICES)) is None


def test_a_random_program_is_unrepeatable_and_not_accused():
    generator = np.random.default_rng(0)
    inquiry = inquiry_of(
        trend(), lambda prices: pd.DataFrame({"SPY": generator.random(len(prices))}, prices.index), PRICES
    )
    assert look_ahead.find(inquiry) is None
    assert unrepeatable(inquiry).startswith("The new side")


def test_a_program_that_fails_on_altered_prices_is_not_accused():
    def refuse(prices):
        raise InputError("no")

    old, new = program(trend(), PRICES), program(trend(ahead=1), PRICES)
    inquiry = inquiry_with_targets(old, Program("new", rerun=refuse), PRICES, old.rerun(PRICES), new.rerun(PRICES))
    assert look_ahead.find(inquiry) is None
