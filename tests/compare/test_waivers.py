import pandas as pd
import pytest

from parity_pipeline import check
from tests.support.build import PRICES, case, read_report, write, write_pair

WAIVER = {"reason": "known", "from": "2020-01-01", "to": "2026-12-31", "expires": "2030-01-01"}


def waived(prices, pair, as_of="2027-01-01", **changes):
    pair = case(pair) if isinstance(pair, str) else pair
    return check(pair | {"waivers": [WAIVER | changes]}, prices, as_of=as_of).pairs[0]


def test_waived_cells_are_counted_apart_and_shown_in_the_headline(parity, prices):
    plain = check(case("band-weekly"), prices).pairs[0]
    toml = '[[waivers]]\nreason = "bands"\nfrom = 2020-01-01\nto = 2027-01-01\nexpires = 2030-01-01\n'
    toml += 'cause = "band_memory"\n'
    run = parity(
        "check",
        write_pair("pair", case("band-weekly"), toml),
        "--prices",
        PRICES,
        "--as-of",
        "2030-01-01",
        "--out",
        "out",
    )
    pair = read_report()["pairs"][0]
    assert run.out.startswith(f"PASS: 1 of 1 pair passed, {plain.mismatched_cells} cells waived")
    assert (pair["matched_cells"], pair["mismatched_cells"], read_report()["as_of"]) == (
        plain.matched_cells,
        0,
        "2030-01-01",
    )
    run = parity("check", "pair", "--prices", PRICES, "--as-of", "2030-01-02")
    assert (run.status, "expired on 2030-01-01" in run.err) == (1, True)


def test_a_waiver_excuses_only_its_scope(prices):
    assert waived(prices, "band-weekly", cause="feature").waivers[0].status == "unused"
    assert str(waived(prices, "band-weekly", to="2021-05-17").first_divergence) == "2021-05-18"
    partly = waived(prices, "wrong-period-199", assets=["spy", "IEF"])
    assert (partly.verdict, partly.waived_cells, partly.mismatched_cells) == ("fail", 10, 5)


def test_only_a_schedule_waiver_excuses_dates(prices):
    assert waived(prices, "offset").failed_checks == ["dates_agree"]
    assert waived(prices, "offset", cause="schedule").verdict == "pass"
    assert waived(prices, "freq-bi-monthly", cause="schedule").waived_dates > 30


@pytest.mark.parametrize(("name", "cause"), [("offset", "schedule"), ("wrong-period-199", "feature")])
def test_wrong_weights_cannot_hide_behind_another_cause(prices, name, cause):
    pair = case(name)
    pair["v04"]["rules"]["else"]["weights"]["us:IEF"] = 0.5
    assert waived(prices, pair, cause=cause).failed_checks == ["weights_agree"]


def test_wrong_rules_cannot_hide_behind_the_schedule(prices):
    pair = case("offset")
    pair["v04"]["features"][1]["period"] = 50
    assert waived(prices, pair, cause="schedule").cause == "feature"


def test_nothing_excuses_an_empty_comparison_or_a_late_start(prices):
    assert waived(prices, "wrong-operator").failed_checks == ["not_vacuous"]
    assert waived(prices, "wrong-unused-feature").failed_checks == ["warmup_shared"]


@pytest.mark.parametrize(
    "changes", [{"reason": " "}, {"expires": None}, {"cause": "late_start"}, {"assets": []}, {"until": 1}]
)
def test_an_incomplete_waiver_is_an_error(prices, changes):
    assert "waivers[0]" in waived(prices, "band-weekly", **changes).error


def test_a_schedule_waiver_excuses_only_the_dates_that_differ_inside_its_own(prices):
    whole, early = (waived(prices, "freq-bi-monthly", cause="schedule", to=to) for to in ("2026-12-31", "2021-12-31"))
    assert whole.waivers[0].dates == whole.waived_dates < 40
    assert ("dates_agree" in early.failed_checks, 0 < early.waived_dates < 12) == (True, True)
    assert waived(prices, "canonical", cause="schedule").waivers[0].status == "unused"
    expired = waived(prices, "band-weekly", as_of="2031-01-01").waivers[0]
    assert (expired.cells, expired.dates, expired.episode_count) == (0, 0, 0)


def test_the_largest_gap_is_among_the_cells_that_stand():
    old = pd.DataFrame(0.2, pd.bdate_range("2024-03-04", periods=10), ["A", "B", "C"])
    new = old.copy()
    new.iloc[1] += [0.5, 0.4, 0.3]
    new.iloc[7] += [0.01, 0.03, 0.02]
    old.to_csv("old.csv")
    new.to_csv("new.csv")
    waiver = "{ reason = 'known', from = 2024-03-04, to = 2024-03-08, expires = 2099-01-01 }"
    write("parity.toml", f"[pair.p]\nold = 'old.csv'\nnew = 'new.csv'\nwaivers = [{waiver}]")
    gap = check()["p"].largest_gap
    assert (str(gap.date), gap.asset, gap.new) == ("2024-03-13", "B", pytest.approx(0.23))
