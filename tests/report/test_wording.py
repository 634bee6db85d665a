import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from parity_pipeline import check, diff
from parity_pipeline.causes import CAUSES
from parity_pipeline.report.wording import glossary
from tests.report.pages import WAIVER, WRONG_PERIOD, wrong_holding
from tests.support.build import PRICES, case, price_frame, read_report, write, write_fleet, write_pair
from tests.support.generate import random_pairs


def every_format(run):
    written = (html.unescape(Path("out", name).read_text()) for name in ("report.md", "junit.xml", "report.html"))
    return [run.out, *written]


def test_a_waiver_hides_nothing(parity):
    fleet = write_fleet("fleet.jsonl", [wrong_holding(waivers=[WAIVER])])
    run = parity("explain", fleet, "--prices", PRICES, "--out", "out")
    (pair,) = read_report()["pairs"]
    (use,) = pair["waivers"]
    waived, cells = pair["waived_cells"], pair["waived_cells"] + pair["matched_cells"]
    for text in every_format(run):
        assert f'Waived: {waived:,} of {cells:,} cells ({waived / cells:.0%}), because "band timing"' in text
        assert "differences from 2020-01-01 to 2026-12-31, of any cause, in any asset" in text
        assert "The waiver itself is valid through 2099-06-30" in text
        assert f"What really caused them: weights on {waived // 2} sessions. The waived cells are in IEF, QQQ." in text
        assert f"{pair['impact']['annual_return_new']:.2%}" in text
    for text in (run.out, every_format(run)[-1]):
        assert all(re.search(rf"{one['from']} .*\): weights", text) for one in use["episodes"])


def test_explain_lists_waived_episodes_past_those_in_the_json(parity):
    old = pd.DataFrame({"SPY": 0.5}, pd.date_range("2021-01-01", periods=400, name="date"))
    old.to_csv("old.csv")
    old.assign(SPY=np.where(np.arange(400) % 4 == 1, np.linspace(0.6, 0.9, 400), 0.5)).to_csv("new.csv")
    waiver = '{ reason = "r", from = 2021-01-01, to = 2023-01-01, expires = 2099-01-01 }'
    write("parity.toml", f'[pair.p]\nold = "old.csv"\nnew = "new.csv"\ncalendar = "24/7"\nwaivers = [{waiver}]')
    run = parity("explain", "p", "--out", "out")
    for text in (run.out, every_format(run)[-1]):
        assert re.findall(r"(\S+) \(1 session\): ", text) == [str(day.date()) for day in old.index[1::4]]


def test_the_owners_page_answers_in_plain_words(parity):
    folder = write_pair("mine", wrong_holding(to="2025-10-03"))
    parity("explain", folder, "--prices", PRICES, "--out", "out")
    (pair,), page = read_report()["pairs"], Path("out/report.html").read_text()
    report = check(folder, PRICES)
    returns = (report.targets("mine", "new").shift() * price_frame().pct_change()).sum(axis=1)
    grown = 10_000 * (1 + returns[pair["compare_from"] : pair["compare_to"]].iloc[1:]).prod()
    assert f"In {pair['episode_count']} episodes, starting on {pair['first_fault']}." in page
    assert f"and {grown:,.0f} with v0.4" in page
    assert "switching would sell 100 points of IEF, buy 100 points of QQQ" in page


def test_a_fleet_is_ranked_by_impact_with_waived_passes_among_the_failures(parity):
    right = [case("daily") | {"name": f"right-{n}"} for n in range(5)]
    pairs = [*right, case("band-weekly"), wrong_holding(waivers=[WAIVER])]
    run = parity("check", write_fleet("fleet.jsonl", pairs), "--prices", PRICES, "--out", "out")
    small, large = (abs(np.subtract(*pair["impact"].values())) for pair in read_report()["pairs"][5:])
    assert small < large
    terminal, markdown, _, page = every_format(run)
    for text in (terminal, markdown, page):
        assert text.index("canonical") < text.index("band-weekly")


def test_waived_passes_never_crowd_out_the_failure(parity):
    pairs = [*(wrong_holding(waivers=[WAIVER]) | {"name": f"w{n}"} for n in range(60)), case("band-weekly")]
    run = parity("check", write_fleet("fleet.jsonl", pairs), "--prices", PRICES, "--out", "out")
    assert all("band-weekly" in text and "band's memory" in text for text in every_format(run))
    assert "40 more pairs passed by a waiver" in run.out


def test_a_finding_is_in_every_format_and_in_the_assertion(parity):
    write("old.csv", "date,SPY\n2024-01-02,0.5\n2024-01-03,0.5\n2024-01-04,0.7\n")
    write("new.csv", "date,SPY\n2024-01-02,0.5\n2024-01-03,0.61\n2024-01-04,0.7\n")
    run = parity("diff", "old.csv", "new.csv", "--out", "out")
    with pytest.raises(AssertionError) as failure:
        diff("old.csv", "new.csv").assert_passed()
    for text in (*every_format(run), str(failure.value)):
        assert all(line in text for line in read_report()["pairs"][0]["finding"].splitlines())
        assert "Largest gap: 11 points of SPY on 2024-01-03 (0.5 in old.csv, 0.61 in new.csv)" in text
        assert "v0.3" not in text


def test_lines_stay_short_with_500_assets():
    names, dates = [f"ASSET{number}" for number in range(500)], pd.bdate_range("2024-02-01", periods=8)
    old, new = (pd.DataFrame(np.random.default_rng(seed).random((8, 500)) / 500, dates, names) for seed in (0, 1))
    with pytest.raises(AssertionError) as failure:
        diff(old, new, ignore=names[:200], out="out").assert_passed()
    for text in (str(failure.value), Path("out/report.md").read_text(), Path("out/junit.xml").read_text()):
        assert max(map(len, text.splitlines())) < 700


def test_the_prices_are_named_and_files_of_one_name_are_told_apart(parity):
    for folder, symbols in [("stocks", ["SPY", "QQQ"]), ("bonds", ["IEF"])]:
        write(f"data/{folder}/closes.csv", price_frame()[symbols].to_csv())
    run = parity("check", WRONG_PERIOD, "--prices", "data/stocks", "--prices", "data/bonds", "--out", "out")
    line = "Prices: stocks/closes.csv, bonds/closes.csv (3 symbols, 2020-01-02 to 2026-05-01)"
    assert run.out.splitlines()[:2] == ["FAIL: 0 of 1 pair passed, 1 failed", line]
    assert all(line in text for text in every_format(run))


def test_refuted_and_conditional_pairs_are_counted(parity):
    pairs = [case("wrong-unreached-branch"), case("band-daily"), *random_pairs(5, 1)]
    run = parity("check", write_fleet("fleet.jsonl", pairs), "--prices", PRICES, "--prove", "--out", "out")
    proofs = [pair.get("proof") for pair in read_report()["pairs"]]
    assert proofs[:2] == ["refuted", "conditional"]
    terminal, markdown, junit, page = every_format(run)
    for text in (terminal, markdown, page):
        assert f"{proofs.count('conditional')} proved but for a band's first state, 1 refuted" in text
        assert "counterexamples/wrong-unreached-branch.csv" in text
    assert "1 refuted on other prices" in terminal.splitlines()[0]
    assert "The proof's condition" in junit


def test_every_cause_has_plain_words():
    assert tuple(glossary.CAUSES) == CAUSES
