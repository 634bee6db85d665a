import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from parity_pipeline import check, diff
from parity_pipeline.report import curve_data, html
from tests.report.pages import MIXED, WAIVER, WRONG_PERIOD, charts_in, open_pair, open_report, wrong_holding
from tests.support.build import case, price_frame, write
from tests.support.generate import random_pairs

EXPIRED = WAIVER | {"expires": "2020-01-01"}


@pytest.fixture(scope="module")
def fleet(prices, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    cash = case("canonical", **{"from": "2020-01-02", "to": "2020-01-31"}) | {"name": "empty"}
    others = [case("band-weekly"), wrong_holding(waivers=[EXPIRED]), cash, {"name": "broken"}]
    return check([*random_pairs(300, 2, edited=0.4), *others], prices, out=folder), folder


def column(page, number):
    return page.locator(f"#fleet > tbody > tr > td[data-title]:nth-child({number})").all_inner_texts()


def test_a_failure_charts_what_is_blamed_on_both_sides(browser, prices):
    check(WRONG_PERIOD, prices, out="out")
    page = open_report(browser)
    *strips, blamed = charts_in(page.locator(".pair"))
    assert len(strips) == 3
    closes = price_frame()["SPY"]
    for label, length in [("Price(SPY)", 1), ("SMA200(SPY), in v0.3", 200), ("SMA150(SPY), in v0.4", 150)]:
        np.testing.assert_allclose(blamed[label], closes.rolling(length).mean()[blamed["date"]], atol=0.00501)
    assert page.locator("figcaption").all_inner_texts() == ["Target weights", "What the finding blames"]
    assert "deciding" not in page.content()
    for word in ("cell", "allowance", "weights_agree", "not_vacuous", "feature"):
        assert page.locator("#words dt").get_by_text(word, exact=True).count() == 1
    assert page.problems == []


def test_the_charts_work_by_keyboard(browser, prices):
    report = check(WRONG_PERIOD, prices, out="out")
    page, episode = open_report(browser), report["wrong-period"].episodes[0]
    page.locator(".episodes").evaluate("details => details.open = true")
    page.locator(".episodes button").first.press("Enter")
    for _ in range(16):
        page.keyboard.press("ArrowRight")
    assert re.fullmatch(rf"{episode.start}: (0|100)% in v0.3, (0|100)% in v0.4", page.inner_text(".strip .reading"))
    assert page.locator(".key .reading").last.inner_text() == f"on {episode.start}"


def test_functions_chart_the_variables_that_differ(browser, prices):
    source = """
def weights(prices):
    {0} = prices["SPY"].pct_change().rolling(20).std(ddof={1})
    return ({0} < 0.009).astype(float).to_frame("SPY")
"""
    write("research.py", source.format("vol", 1))
    write("live.py", source.format("sigma", 0))
    report = diff("research.py:weights", "live.py:weights", prices, out="out")
    page = open_report(browser)
    _, measures = charts_in(page.locator(".pair"))
    old, new = (np.array(values[50:]) for label, values in measures.items() if re.match("vol|sigma", label))
    np.testing.assert_allclose(new / old, (19 / 20) ** 0.5, rtol=1e-3)
    assert report["diff"].finding.splitlines()[0].strip() in page.inner_text(".pair")


def test_of_500_assets_those_that_differ_most_are_charted_under_their_whole_names(browser):
    names = [f"A-VERY-LONG-NAME-THAT-MANY-OF-THE-ASSETS-SHARE-{number}" for number in range(500)]
    dates = pd.date_range("2020-01-01", periods=300)
    old = pd.DataFrame(np.random.default_rng(0).random((300, 500)) / 500, dates, names)
    new = old.copy()
    new.iloc[100] += np.arange(500) / 1e4
    diff(old, new, calendar="24/7", out="out")
    page = open_report(browser, viewport={"width": 360, "height": 740})
    assert page.locator(".strip bdi").all_inner_texts() == names[:-7:-1]
    assert page.inner_text("figcaption") == "Target weights. Of 500 assets, the 6 that differ most"
    np.testing.assert_allclose(charts_in(page.locator(".pair"))[0]["new"], new[names[-1]], rtol=1e-6)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_on_a_phone_nothing_overflows_and_markup_stays_text(browser, prices, scheme):
    check(MIXED, prices, out="out")
    page = open_report(browser, viewport={"width": 360, "height": 740}, color_scheme=scheme)
    assert page.inner_text("h1").startswith("ERROR: 1 of 3 pairs passed, 1 failed")
    page.locator("#fleet td > button").first.click()
    page.wait_for_selector(".opened canvas")
    assert page.locator("img").count() == 0
    for heading in (".opened h2", "section.pair h2"):
        assert re.search(r"<img src=x.*\\x1b.* \\u202egnp fails", page.inner_text(heading))
    assert not re.search("[\u202e\x1b]", page.inner_text("body"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    is_white = page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert is_white == (scheme == "light")
    assert page.problems == []


def test_any_pair_of_a_fleet_opens_with_its_own_weights_and_all_its_episodes(browser, fleet):
    report, folder = fleet
    page = open_report(browser, folder)
    most = max(report.pairs, key=lambda pair: pair.episode_count)
    passing = [pair for pair in report.pairs if pair.verdict == "pass"]
    captions = {}
    for pair in (most, report["band-weekly"], passing[0], passing[-1]):
        section = open_pair(page, pair.name)
        drawn = dict(zip(section.locator(".strip bdi").all_inner_texts(), charts_in(section), strict=False))
        for side, label in zip(("old", "new"), pair.sides, strict=True):
            for asset, weights in report.targets(pair.name, side).items():
                shown = pd.Series(drawn[asset][label], pd.to_datetime(drawn[asset]["date"]))
                np.testing.assert_allclose(shown[weights.index], weights, atol=1e-7)
        listed = section.locator(".episodes tbody tr").evaluate_all(
            "rows => rows.map(({ cells }) => [cells[0].textContent.slice(0, 10), cells[2].textContent])"
        )
        episodes = report.episodes.query("pair == @pair.name")
        assert listed == [[str(one["from"].date()), one["cause"]] for _, one in episodes.iterrows()]
        captions[pair.name] = section.locator("figcaption").last.inner_text()
        page.locator("[aria-expanded=true]").click()
    assert (captions["band-weekly"], captions[passing[-1].name]) == ("What the finding blames", "The closest call")
    assert most.episode_count > 100
    assert page.problems == []


def test_the_table_ranks_counts_filters_and_sorts(browser, fleet):
    report, folder = fleet
    page = open_report(browser, folder)
    change = (report.summary["annual_return_new"] - report.summary["annual_return_old"]).abs()
    assert column(page, 1)[:10] == list(change.sort_values(ascending=False, kind="stable").index[:10])
    late = next(pair for pair in report.pairs if pair.first_divergence and pair.first_fault < pair.first_divergence)
    page.fill("#filter", late.name)
    row = page.locator("#fleet > tbody > tr").filter(has=page.get_by_text(late.name, exact=True))
    assert row.locator("td").all_inner_texts()[4:6] == [str(late.episodes[0].start), str(late.first_divergence)]

    searches = {" BROKEN ": 1, "band memory": report.causes["band_memory"], "fail": report.counts["fail"]}
    for text, count in searches.items():
        page.fill("#filter", text)
        assert re.search(r"of (\d+)", page.inner_text("#count"))[1] == str(count)
    page.fill("#filter", "")
    weak = sum(pair.verdict == "pass" and bool(pair.unreached or pair.rebalances < 12) for pair in report.pairs)
    causeless = sum(pair.verdict == "fail" and not pair.cause for pair in report.pairs)
    for kind, count in [("weak pass", weak), ("expired waiver", 1), ("no cause", causeless), ("error", 1)]:
        page.select_option("#kind", label=f"{kind} ({count})")
        assert page.inner_text("#count").endswith(f"of {count} ({kind})")
    assert page.locator("#fleet > tbody td").all_inner_texts() == ["broken", "error", report["broken"].error]

    page.select_option("#kind", "")
    page.get_by_role("button", name="Pair", exact=True).click()
    assert column(page, 1)[4:16] == [f"pair-{number}" for number in range(12)]
    page.get_by_role("button", name="Cells mismatched").click()
    assert column(page, 1)[0] == report.summary["mismatched_cells"].idxmax()


def test_next_goes_to_the_top_and_back_restores_the_view(browser, fleet):
    page = open_report(browser, fleet[1])
    page.select_option("#kind", "pass")
    page.click("#next")
    assert 0 <= page.locator("#fleet > tbody > tr").first.bounding_box()["y"] < 250
    before = column(page, 1)
    page.goto(write("other.html", "<p>").absolute().as_uri())
    page.go_back()
    page.wait_for_selector("#count:not(:empty)")
    assert (page.input_value("#kind"), column(page, 1)) == ("pass", before)


def test_print_has_every_row_and_unfolds_the_episodes(browser, fleet):
    page = open_report(browser, fleet[1])
    page.wait_for_selector("details:not([open])")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print", color_scheme="dark")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4, less its margins
    assert (len(column(page, 1)), page.locator("details:not([open])").count()) == (304, 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert page.locator("#fleet th").nth(7).is_visible()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert len(column(page, 1)) == 50


def test_a_fleet_too_large_for_the_page_says_what_it_leaves_out(browser, prices, monkeypatch):
    monkeypatch.setattr(curve_data, "_FEW_SESSIONS", 1)
    monkeypatch.setattr(curve_data, "_LEADING_SESSIONS", 1)
    pairs = [case("band-weekly") | {"name": f"s-{number}"} for number in range(260)]
    first_fault = str(check(pairs, prices, out="out")["s-259"].first_fault)
    section = open_pair(open_report(browser), "s-259")
    close_up = charts_in(section)[-1]
    assert first_fault in close_up["date"]
    np.testing.assert_allclose(close_up["Price(SPY)"], price_frame()["SPY"][close_up["date"]], atol=0.0501)
    assert f"has only {close_up['date'][0]} to {close_up['date'][-1]}" in section.inner_text()

    full = Path("out/report.html").stat().st_size
    monkeypatch.setattr(html, "DATA_BYTES", 1_000)
    check(pairs, prices, out="out")
    assert Path("out/report.html").stat().st_size < full - 5_000
    assert "no room for this pair's charts" in open_pair(open_report(browser), "s-259").inner_text()
