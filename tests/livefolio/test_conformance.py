"""The answers of the real v0.3 and v0.4 engines."""

import json

import numpy as np
import pandas as pd
import pytest

from parity_pipeline import check
from parity_pipeline.livefolio.indicators import indicator, leveraged
from parity_pipeline.livefolio.terms import Feature
from tests.support.build import CASES, DATA, ROOT, case_options, price_frame, read_report, write
from tests.support.reference import history_of

each_case = pytest.mark.parametrize("folder", sorted(CASES.iterdir()), ids=lambda folder: folder.name)


@each_case
def test_gate_result_and_cause(parity, folder):
    expected = json.loads((folder / "expected.json").read_text())
    run = parity("check", folder, *case_options(folder), "--out", "out")
    wanted = expected["gate"] | {"cause": expected["cause"]}
    assert {key: read_report()["pairs"][0][key] for key in wanted} == wanted
    assert run.status == (wanted["verdict"] == "fail")


@each_case
@pytest.mark.parametrize("engine", ["v03", "v04"])
def test_target_history(parity, folder, engine):
    run = parity("targets", folder, "--engine", engine, *case_options(folder))
    assert history_of(run.out) == json.loads((folder / "expected.json").read_text())[engine]


@each_case
def test_diff_of_the_two_histories_finds_the_same_cells(parity, folder):
    for engine in ("v03", "v04"):
        write(f"{engine}.csv", parity("targets", folder, "--engine", engine, *case_options(folder)).out)
    parity("check", folder, *case_options(folder), "--out", "out", "--mismatches")
    pair = read_report()["pairs"][0]
    window = ["--from", pair["compare_from"], "--to", pair["compare_to"]] if pair["compare_from"] else []
    run = parity("diff", "v03.csv", "v04.csv", *window, "--out", "diffed", "--mismatches")
    if not window:
        assert run.status == 2
        return
    cells = (pd.read_parquet(f"{out}/mismatches.parquet").drop(columns="pair") for out in ("out", "diffed"))
    pd.testing.assert_frame_equal(*cells)
    # A recording's target is carried over a day that v0.3 lacks, where our own engines are not compared.
    carried = 2 if folder.name == "missing-day" else 0
    assert read_report("diffed")["pairs"][0]["matched_cells"] == pair["matched_cells"] + carried


def test_indicators_to_the_last_bit():
    expected = pd.read_csv(DATA / "conformance/indicators.csv", index_col="date", dtype=str).astype(float)
    closes = price_frame()["SPY"].to_numpy()[:400]
    found = {"price": closes, "price_x3": leveraged(closes, 3, 0), "price_x3_expense": leveraged(closes, 3, 0.0095)}
    for column in expected.columns.difference(found):
        kind, _, period = column.rpartition("_")
        found[column] = indicator(Feature(kind, "SPY", int(period)), closes)
    for column in expected:
        np.testing.assert_array_equal(found[column], expected[column], column)


def test_canonical_pair_on_real_prices(parity, market):
    run = parity("check", ROOT / "fixtures/pairs/canonical", "--prices", market / "livefolio")
    assert run.status == 0
    assert "2020-10-16 to 2026-05-01: 1,391 sessions, 290 rebalances, 2,502 matched cells" in run.out
    assert "SAMPLE" not in run.out


@pytest.mark.parametrize(("name", "key"), [("named.jsonl", "gate"), ("fleet.jsonl", "expected")])
def test_answers_on_real_prices(market, name, key):
    lines = [json.loads(line) for line in (market / "expected" / name).read_text().splitlines()]
    pairs = [CASES / line["name"] for line in lines] if key == "gate" else market / "expected" / name
    found = json.loads(check(pairs, market / "livefolio").to_json())["pairs"]
    assert [{field: pair[field] for field in lines[0][key]} for pair in found] == [line[key] for line in lines]


@pytest.mark.parametrize(
    ("vendor", "start", "end"),
    [
        ("yfinance-2025", "2003-01-01", "2025-12-03"),
        ("yahoo-site-2024", "2003-01-01", "2024-03-22"),
        ("alpha-vantage", "2003-01-01", "2021-08-02"),
        ("stooq", "2020-01-01", "2026-04-17"),
    ],
)
def test_canonical_pair_on_long_histories(market, vendor, start, end):
    report = check(ROOT / "fixtures/pairs/canonical", market / "long" / vendor, start=start, end=end)
    report.assert_passed()
    assert report["canonical"].sessions > 1500
