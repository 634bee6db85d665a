"""What a failed or waived pair would have cost, and what switching would trade."""

import pytest

from parity_pipeline import check, diff
from tests.support.build import case, price_frame


def annual_return(weights, closes):
    returns = closes.pct_change(fill_method=None).loc[weights.index]
    returns["SPY?L=2"] = 2 * returns["SPY"]
    earned = (weights.shift() * returns[weights.columns]).sum(axis=1).iloc[1:]
    return (1 + earned).prod() ** (252 / len(earned)) - 1


@pytest.mark.parametrize("name", ["wrong-period-150", "band-weekly", "offset"])
def test_each_sides_return_is_compounded_over_the_window(prices, name):
    report = check(case(name), prices)
    pair = report[name]
    old, new = (report.targets(name, side)[str(pair.compare_from) : str(pair.compare_to)] for side in ("old", "new"))
    assert pair.impact.annual_return_old == pytest.approx(annual_return(old, price_frame()), rel=1e-10)
    assert pair.impact.annual_return_new == pytest.approx(annual_return(new, price_frame()), rel=1e-10)


def test_leverage_cash_and_the_cutover():
    closes = price_frame()
    old, new = closes[[]].assign(**{"SPY?L=2": 0.5, "IEF": 0.25}), closes[[]].assign(QQQ=0.5, IEF=0.25)
    pair = diff(old, new, closes)["diff"]
    assert pair.impact.annual_return_old == pytest.approx(annual_return(old, closes), rel=1e-10)
    assert pair.cutover == {"QQQ": 0.5, "SPY?L=2": -0.5}
    assert diff(old.assign(GLD=1.0, TLT=1e-9), old, closes)["diff"].cutover == {"GLD": -1.0}


def test_a_pass_has_neither_and_a_waived_pair_both(prices):
    waiver = {"reason": "known", "from": "2020-01-01", "to": "2026-12-31", "expires": "2099-01-01"}
    plain, waived = check([case("canonical"), case("wrong-period-199", waivers=[waiver])], prices).pairs
    assert (plain.impact, plain.cutover) == (None, None)
    assert (waived.verdict, waived.cutover, waived.impact is not None) == ("pass", {}, True)


@pytest.mark.parametrize("fault", ["absent", "listed later", "unadjusted split"])
def test_there_is_no_impact_without_sound_prices_for_all_that_is_held(fault):
    closes = price_frame()
    if fault == "absent":
        del closes["IEF"]
    elif fault == "listed later":
        closes.loc[:"2025-01-02", "IEF"] = None
    else:
        closes.loc["2022-06-15":, "IEF"] /= 4
    held = closes[[]].assign(IEF=1.0)
    pair = diff(held, held / 2, closes)["diff"]
    assert (pair.verdict, pair.impact, pair.cutover) == ("fail", None, {"IEF": -0.5})
