from copy import deepcopy

import pytest

from parity_pipeline import check
from tests.support.build import (
    CASES,
    PRICES,
    case,
    indicator,
    literal_pair,
    literal_port,
    price_frame,
    signal,
    strategy,
)
from tests.support.generate import random_pairs


def told(pair):
    return "\n".join(line for episode in pair.episodes for line in (*episode.explanation, episode.edit or ""))


def test_each_of_500_edits_is_named(prices):
    pairs = list(random_pairs(500, seed=4, edited=1))
    failed = [(line, pair) for line, pair in zip(pairs, check(pairs, prices).pairs, strict=True) if pair.cause]
    assert len(failed) > 380
    assert [(line["edit"], told(pair)) for line, pair in failed if line["edit"] not in told(pair)] == []


def test_an_episode_gives_the_date_values_branches_places_and_edit(parity):
    run = parity("explain", CASES / "wrong-period-199", "--prices", PRICES)
    assert run.status == 1
    assert [line.strip() for line in run.out.splitlines()[-7:]] == [
        "2022-05-06 to 2022-05-12 (5 sessions): feature",
        "At the rebalance on 2022-05-06 the sides parted here:",
        "v0.3: Price(SPY) > SMA200(SPY) is false: 287.042 against 287.214 (v03.json, rules[0].when[0])",
        "v0.4: Price(SPY) > SMA199(SPY) is true: 287.042 against 286.689 (v04.json, rules.cond)",
        "v0.3 took 100% IEF (v03.json, rules[1])",
        "v0.4 took 60% SPY, 40% QQQ (v04.json, rules.then)",
        "In v04.json, set features[1].period to 200 (it is 199).",
    ]


def test_explain_tells_every_episode(parity):
    assert parity("explain", CASES / "wrong-band-mode", "--prices", PRICES).out.count("the sides parted here") == 38


@pytest.mark.parametrize(
    ("day", "words"),
    [
        ("2022-05-10", "the sides differ in IEF, QQQ, SPY"),
        ("2023-01-08", "on 2023-01-06, the last session before 2023-01-08, the sides agree"),
        ("2020-07-01", "v0.4 has no target on 2020-07-01"),
    ],
)
def test_both_decisions_on_any_date(parity, day, words):
    run = parity("explain", CASES / "wrong-period-199", "--prices", PRICES, "--date", day)
    assert (run.status, words in run.out, "SMA200(SPY) is" in run.out) == (0, True, True)


def test_a_late_start_names_its_feature_and_hides_nothing(prices):
    pair = case("wrong-unused-feature")
    pair["v04"]["rules"]["else"]["weights"]["us:IEF"] = 0.9
    result = check(pair, prices).pairs[0]
    assert (result.cause, {episode.cause for episode in result.episodes}) == ("late_start", {"late_start", "weights"})
    assert '"spy_sma1000"' in told(result)


def test_the_trees_need_not_have_the_same_shape(prices):
    pair = case("rewritten-tree")
    feature = next(one for one in pair["v04"]["features"] if one["kind"] == "sma")
    feature["period"] -= 60
    assert f".period to {feature['period'] + 60} (it is {feature['period']})" in told(check(pair, prices).pairs[0])


def test_a_wrong_negation_is_found_on_ties(prices):
    pair = literal_pair(strategy(signal(indicator("Drawdown", lookback=20), "<", 0)))
    fork = pair["v04"]["rules"]
    fork["cond"]["op"], fork["then"], fork["else"] = "gt", fork["else"], fork["then"]
    assert 'set rules.cond.op to "gte"' in told(check(pair, prices).pairs[0])


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda rules: rules.pop(3), "which the port leaves out"),
        (lambda rules: rules.insert(0, rules.pop(1)), "is out of order"),
    ],
)
def test_rules_left_out_or_out_of_order(prices, mistake, words):
    pair = case("three-trend-filters")
    other = deepcopy(pair["v03"])
    mistake(other["rules"])
    result = check(pair | {"v04": literal_port(other)}, prices).pairs[0]
    assert (result.cause, words in told(result)) == ("rules", True)


def test_a_pass_says_what_it_is_worth(parity, prices):
    pair = check(case("range-ends-midweek"), prices).pairs[0]
    assert (pair.removed.warmup, pair.removed.last_bar, pair.removed.unfinished) == (97, 0, 1)
    report = check(case("canonical"), prices)
    weights = report.targets("canonical", "v04")
    assert report.pairs[0].switches == (weights.diff().abs().sum(axis=1) > 0).sum()
    spy, call = price_frame()["SPY"], report.pairs[0].closest_call
    margins = (spy / spy.rolling(200).mean() - 1).abs().groupby(spy.index.to_period("W")).tail(1)
    assert (call.date, call.margin) == (margins.idxmin().date(), pytest.approx(margins.min()))
    assert (
        "history never reached v0.3 rules[0]"
        in parity("check", CASES / "wrong-unreached-branch", "--prices", PRICES).err
    )
    assert "only 6 rebalances" in parity("check", CASES / "yearly", "--prices", PRICES).err


def test_the_report_says_what_targets_do_not_show(prices):
    pair = case("leveraged-holding")
    pair["v04"]["synthetics"][0] |= {"expense": 0.01, "tradeAs": {"id": "us:SSO", "symbol": "SSO"}}
    assert "tradeAs and expense" in check(pair, prices).pairs[0].not_compared[0]
