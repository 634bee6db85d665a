"""The VIX, rates and calendar types."""

import json
from datetime import date, timedelta
from pathlib import Path
from random import Random

import pandas as pd
import pytest

from parity_pipeline import check, load_prices, port, prove
from tests.support import reference
from tests.support.build import DATA, indicator, literal_port, read_report, signal, strategy, write, write_pair
from tests.support.generate import closes_by_date, random_macro_prices, random_strategy
from tests.support.reference import history_of

MACRO = DATA / "conformance/macro"
PRICES = MACRO / "prices.csv"
FOLDERS = sorted(folder for folder in MACRO.iterdir() if folder.is_dir())
PAIRS = [folder for folder in FOLDERS if (folder / "v04.json").exists()]
ALWAYS_SPY = literal_port({"rules": [{"hold": [["SPY", 1]]}]})


def expected_of(folder):
    return json.loads((folder / "expected.json").read_text())


def ported(v03):
    return {"name": "pair", "v03": v03, "v04": port(v03).spec}


@pytest.fixture(scope="module")
def macro_prices():
    return load_prices(PRICES)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_targets_and_kind_of_port(parity, folder):
    expected = expected_of(folder)
    for engine in {"v03", "v04"} & expected.keys():
        assert history_of(parity("targets", folder, "--engine", engine, "--prices", PRICES).out) == expected[engine]
    run = parity("port", folder)
    kind = "exact" if "the port is exact" in run.err else "near" if run.out else "none"
    assert (kind, run.status) == (expected["port"], kind != "exact")
    if run.out:
        pair = {"name": "own", "v03": json.loads((folder / "v03.json").read_text()), "v04": json.loads(run.out)}
        assert prove(pair).pairs[0].proof == ("proved" if kind == "exact" else "refuted")


@pytest.mark.parametrize("folder", PAIRS, ids=lambda folder: folder.name)
def test_verdict_cause_and_proof(parity, folder):
    expected = expected_of(folder)
    parity("check", folder, "--prices", PRICES, "--out", "out")
    wanted = expected["gate"] | {"cause": expected["cause"]}
    assert {key: read_report()["pairs"][0][key] for key in wanted} == wanted
    (proof,) = prove(folder, out="proofs").pairs
    assert proof.proof == ("proved" if wanted["verdict"] == "pass" else "refuted")
    if proof.counterexample:
        assert "weights_agree" in check(folder, Path("proofs", proof.counterexample)).pairs[0].failed_checks


@pytest.mark.parametrize("seed", range(4))
def test_engines_equal_a_date_by_date_reading_of_the_rules(seed):
    random, frame = Random(seed), random_macro_prices(seed, start=date(2022, 8, 1), end=date(2023, 1, 20))
    start, end = date(2022, 8, 1) + timedelta(random.randint(0, 60)), date(2023, 1, 20)
    pairs = []
    for number in range(6):
        v03 = random_strategy(random, longest=10, bands=0.5, macro=0.8) | {"freq": random.choice(("Daily", "Weekly"))}
        pairs.append(ported(v03) | {"name": str(number)})
        field = {"type": random.choice(("Month", "Day of Week", "Day of Month", "Day of Year"))}
        v03["rules"][0]["when"].append(signal(field, random.choice("<>"), random.choice((3, 10, 300)), tolerance=30))
    report, bars = check(pairs, frame, start=start, end=end), closes_by_date(frame)
    for pair in pairs:
        for side, engine in (("v03", reference.v03_targets), ("v04", reference.v04_targets)):
            found = {day.date(): dict(row[row != 0]) for day, row in report.targets(pair["name"], side).iterrows()}
            assert found == engine(pair[side], bars, start, end)


@pytest.mark.parametrize("reading", [{"type": "T3M"}, indicator("EMA", "DGS3MO", 3)])
def test_the_solver_does_not_take_a_rate_for_positive(reading):
    pair = ported(strategy(signal(reading, ">", 0), freq="Monthly"))
    pair["v04"]["rules"] = pair["v04"]["rules"]["then"]
    assert prove(pair).pairs[0].proof == "refuted"


def test_a_tie_with_a_rate_of_zero_is_found():
    pair = ported(strategy(signal({"type": "T3M"}, ">", 0), freq="Yearly"))
    pair["v04"]["rules"]["cond"]["op"] = "gte"
    assert prove(pair).pairs[0].proof == "refuted"


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("yield-curve", "That is a bond holiday, which no edit avoids"),
        ("wrong-rate-return-mode", 'set features[0].mode to "abs"'),
        ("wrong-vix-band-mode", 'set rules.cond.tolerance.mode to "absolute"'),
    ],
)
def test_the_explanation_s_advice(parity, name, advice):
    assert advice in parity("explain", MACRO / name, "--prices", PRICES).out


def test_a_refutation_names_the_bond_holiday():
    assert "on a bond holiday" in prove(MACRO / "yield-curve").pairs[0].reason


def test_a_port_of_a_calendar_strategy_fails_and_is_refuted(parity):
    pair = {"v03": json.loads((MACRO / "calendar-month/v03.json").read_text()), "v04": ALWAYS_SPY}
    folder = write_pair("seasonal", pair)
    assert parity("check", folder, "--prices", PRICES, "--out", "out").status == 1
    explained = parity("explain", folder, "--prices", PRICES).out
    assert ("v0.3 reads the Month and v0.4 cannot" in explained, "In v04.json" in explained) == (True, False)
    (proof,) = prove(folder).pairs
    assert (proof.proof, proof.reason) == ("refuted", "v0.3 reads the calendar, and v0.4 cannot")


@pytest.mark.parametrize(
    ("reading", "message"),
    [
        ({"type": "VIX", "lookback": 5}, "indicator1.lookback: a VIX has no `lookback`"),
        ({"type": "T10Y", "leverage": 2}, "indicator1.leverage: a T10Y has no `leverage`"),
        ({"type": "T4Y"}, "indicator1.type: 'T4Y' is unknown"),
        ({"type": "Month", "delay": 1}, "indicator1.delay: what v0.3 makes of a delay on a calendar type"),
        (indicator("Volatility", "DGS3MO", 5), "Volatility5(DGS3MO) divides by DGS3MO, which is "),
        (indicator("Drawdown", "DGS3MO", 5), "Drawdown5(DGS3MO) divides by DGS3MO, which is "),
    ],
)
def test_what_is_not_established_is_refused(macro_prices, reading, message):
    v03 = strategy(signal(reading, ">", 0), delay_applied=True)
    assert message in check({"name": "pair", "v03": v03, "v04": ALWAYS_SPY}, macro_prices).pairs[0].error


def test_a_delay_that_is_not_applied_is_fine_on_a_calendar_type(macro_prices):
    v03 = strategy(signal({"type": "Month", "delay": 1}, ">", 6), delay_applied=False)
    assert check({"name": "pair", "v03": v03, "v04": ALWAYS_SPY}, macro_prices).pairs[0].verdict == "fail"


def test_v04_may_not_divide_by_a_rate_that_reaches_zero(macro_prices):
    pair = ported(strategy(signal(indicator("Return", "DGS3MO", 5), ">", 0), freq="Monthly"))
    feature = pair["v04"]["features"][0]
    assert (feature["asset"]["kind"], bool(check(pair, macro_prices))) == ("macro", True)
    feature["mode"] = "pct"
    assert 'write "mode": "abs"' in check(pair, macro_prices).pairs[0].error
    pair["v04"]["synthetics"] = [{"id": "x2", "symbol": "X2", "leverage": 2, "underlying": feature["asset"]}]
    feature |= {"mode": "abs", "asset": {"id": "x2", "symbol": "X2"}}
    assert "divides by DGS3MO" in check(pair, macro_prices).pairs[0].error


@pytest.mark.parametrize(
    ("reading", "is_refused"),
    [({"type": "T10Y"}, False), ({"type": "T10Y", "delay": 1}, True), (indicator("SMA", "DGS10", 5), True)],
)
def test_a_rate_s_row_on_a_closed_day_is_not_dropped_unasked(parity, reading, is_refused):
    frame = pd.read_csv(PRICES, index_col="date")
    frame.loc["2021-04-02", "DGS10"] = 3.5
    frame.sort_index().to_csv("prices.csv")
    folder = write_pair("pair", ported(strategy(signal(reading, ">", 3.8), freq="Monthly", delay_applied=True)))
    run = parity("check", folder, "--prices", "prices.csv")
    assert run.status == (2 if is_refused else 0)
    if is_refused:
        assert "DGS10 = [2021-04-02]" in run.err
        write("parity.toml", "[accept]\nDGS10 = [2021-04-02]\n")
        assert parity("check", folder, "--prices", "prices.csv").status == 0
