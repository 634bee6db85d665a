"""A livefolio strategy against a function, a recording, or another strategy of either version."""

import json
from pathlib import Path

import pandas as pd
import pytest

from parity_pipeline import InputError, check, diff
from tests.support.build import CASES, DATA, PRICES, case, price_frame, read_report, write, write_pair

CANONICAL = case("canonical")


def trend(prices, period=200):
    average = prices["SPY"].rolling(period).mean()
    is_rising = (prices["SPY"] > average)[average.notna()]
    weights = pd.DataFrame({"SPY": 0.6 * is_rising, "QQQ": 0.4 * is_rising, "IEF": 1.0 - is_rising})
    return weights.groupby(weights.index.to_period("W")).tail(1)


def edited(document, old, new):
    return json.loads(json.dumps(document).replace(old, new))


@pytest.mark.parametrize("version", ["v03", "v04"])
def test_a_strategy_against_a_function(prices, version):
    pair = diff(CANONICAL[version], trend, prices)["diff"]
    assert (pair.verdict, pair.sessions, pair.rebalances) == ("pass", 1391, 290)
    assert not diff(CANONICAL[version], lambda closes: trend(closes, 199), prices)


def test_the_allowances_come_from_the_strategy_and_not_from_the_engine_under_test(prices):
    def zeros_while_warming(closes):
        return trend(closes).reindex(closes.groupby(closes.index.to_period("W")).tail(1).index, fill_value=0.0)

    v03 = CANONICAL["v03"]
    assert diff(v03, zeros_while_warming, prices)
    assert diff(v03, lambda closes: trend(closes)[1:], prices)["diff"].failed_checks == ["weights_agree"]
    assert diff(v03, lambda closes: trend(closes)[:-1], prices)["diff"].failed_checks == ["dates_agree"]
    assert str(diff(v03, trend, prices, end="2026-04-29")["diff"].compare_to) == "2026-04-28"


def test_what_a_recording_holds_before_the_prices_is_named_in_the_headline(prices):
    early = pd.concat([pd.DataFrame({"IEF": [1.0]}, pd.to_datetime(["2019-12-27"])), trend(price_frame())]).fillna(0)
    assert diff(CANONICAL["v03"], early, prices)["diff"].clipped_sessions == 4
    assert ", 4 one-sided sessions left out as warm-up" in repr(diff(CANONICAL["v03"], early, prices))
    assert diff(CANONICAL["v03"], trend, prices)["diff"].clipped_sessions == 0


@pytest.mark.parametrize("version", ["v03", "v04"])
@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [("200", "199", "feature"), ("Weekly", "Daily", "schedule"), ("IEF", "TLT", "weights")],
)
def test_two_strategies_of_one_version_keep_their_causes(prices, version, before, after, cause):
    old = CANONICAL[version]
    assert diff(old, old, prices)
    pair = diff(old, edited(old, before, after), prices, start="2021-01-08")["diff"]
    assert pair.cause == cause
    assert "at its rebalance on" in pair.finding


def test_a_revision_that_starts_later_says_so(prices):
    pair = diff(CANONICAL["v04"], edited(CANONICAL["v04"], "200", "300"), prices)["diff"]
    assert (pair.cause, "--from 2021-03-12" in pair.finding) == ("late_start", True)


def test_a_strategy_and_its_port_are_told_by_content(parity):
    write("a.json", json.dumps(CANONICAL["v03"]))
    write("b.json", json.dumps(edited(CANONICAL["v04"], ": 200", ": 150")))
    run = parity("diff", "a.json", "b.json", "--prices", PRICES)
    assert (run.status, "In b.json, set features[1].period to 200" in run.out) == (1, True)


@pytest.mark.parametrize("name", ["outside-universe", "short", "holds-a-rate"])
def test_a_port_that_would_not_trade_fails_and_cannot_be_waived(parity, name):
    folder = DATA / "wrong-passes" / name
    pair = {side: json.loads((folder / f"{side}.json").read_text()) for side in ("v03", "v04")}
    waiver = '[[waivers]]\nreason = "all"\nfrom = 2000-01-01\nto = 2030-01-01\nexpires = 2099-01-01\n'
    run = parity("check", write_pair("pair", pair, waiver), "--prices", PRICES, "--out", "out")
    result = read_report()["pairs"][0]
    assert (run.status, result["failed_checks"], result["cause"]) == (1, ["tradable"], None)
    assert "would not trade" in run.out
    assert "rules.weights" in result["finding"]


def test_the_engines_stay_on_xnys_and_say_so(prices):
    with pytest.raises(InputError, match="XNYS only"):
        check(CANONICAL, PRICES, calendar="XLON")
    with pytest.raises(InputError, match="XNYS only"):
        diff(CANONICAL["v03"], trend, PRICES, calendar="24/7")
    write("parity.toml", 'calendar = "XLON"')
    pair = check(CANONICAL, PRICES)["canonical"]
    assert (pair.verdict, "XNYS only" in pair.notes[0]) == ("pass", True)


def test_a_live_history_that_needs_the_other_closes_says_so(parity):
    raw = price_frame()
    adjusted = raw.mul(pd.Series(range(len(raw)), raw.index) * 1e-4 + 0.8, axis=0)
    Path("prices").mkdir()
    for symbol in raw:
        pd.DataFrame({"Close": raw[symbol], "Adj Close": adjusted[symbol]}).to_csv(f"prices/{symbol}.csv")
    check(CASES / "canonical", raw).targets("canonical", "old").to_csv(
        write_pair("pair", CANONICAL) / "v03_history.csv"
    )
    run = parity("check", "pair", "--prices", "prices")
    assert (run.status, "It matches on raw closes" in run.out) == (1, True)
    assert parity("check", "pair", "--prices", "prices", "--closes", "raw").status == 0
    write("parity.toml", 'closes = "raw"')
    assert check("pair", "prices")


def test_a_strategys_assets_can_be_renamed_too(prices):
    def renamed(closes):
        return trend(closes).rename(columns={"IEF": "BONDS"})

    assert not diff(CANONICAL["v03"], renamed, prices)
    assert diff(CANONICAL["v03"], renamed, prices, rename={"ief": "bonds"})
    assert "makes one asset of two" in diff(CANONICAL["v03"], trend, prices, rename={"QQQ": "SPY"})["diff"].error
