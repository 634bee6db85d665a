import os
import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandera.errors import SchemaErrors

from parity_pipeline import check, sample
from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.prices import schema
from parity_pipeline.prices.messages import refusal, where_to_find
from parity_pipeline.prices.schema import price_schema
from parity_pipeline.settings import Accepted, load_settings
from tests.support.build import DATA, case, price_frame, write
from tests.support.prices import closes_on, load, said

YEAR = closes_on(XNYS, "2023-01-01", "2023-12-31")
OTHER = closes_on(XNYS, "2023-01-01", "2023-12-31", seed=1)


def faults(prices):
    return [(fault.kind, fault.symbol, str(fault.day)) for fault in prices.manifest.faults]


def test_the_schema_finds_each_fault_in_a_users_own_table():
    table = pd.DataFrame({"A": YEAR, "B": OTHER}).melt(var_name="symbol", value_name="close", ignore_index=False)
    table = table.reset_index()
    assert len(price_schema().validate(table.sample(frac=1, random_state=0))) == 500
    table.loc[500] = [pd.Timestamp("2023-07-04"), "A", YEAR["2023-07-03"]]
    table.loc[501] = table.loc[10]
    table.loc[20, "close"] = 0
    table.loc[400:499, "close"] *= 2
    with pytest.raises(SchemaErrors) as errors:
        price_schema().validate(table.drop(300).sort_values("date", kind="stable"), lazy=True)
    found = set(errors.value.failure_cases[["check", "index"]].itertuples(index=False, name=None))
    assert found == {("sessions", 500), ("repeats", 501), ("closes", 20), ("gaps", 301), ("moves", 400)}


def test_the_schema_takes_prices_back_and_follows_a_calendar():
    london = Calendar("XLON")
    table = load(closes_on(london, "2023-01-01", "2023-12-31").to_frame(), calendar=london).to_frame()
    assert len(price_schema(london).validate(table)) == 251
    with pytest.raises(SchemaErrors, match="sessions"):
        price_schema().validate(table, lazy=True)


def test_panderas_environment_cannot_turn_validation_off():
    (YEAR * np.where(YEAR.index > "2023-06-01", 0.25, 1)).to_csv("SPY.csv")
    script = "from parity_pipeline import load_prices; print(load_prices('SPY.csv').refused[0].detail)"
    switches = {"PANDERA_VALIDATION_ENABLED": "False", "PANDERA_VALIDATION_DEPTH": "SCHEMA_ONLY"}
    run = subprocess.run([sys.executable, "-c", script], env=os.environ | switches, capture_output=True, check=True)
    assert run.stdout.strip() == b"-75%"


def test_a_check_that_cannot_run_is_no_pass(monkeypatch):
    monkeypatch.setattr(schema, "may_jump", None)
    with pytest.raises(SchemaErrors):
        load(YEAR.to_frame())


@settings(max_examples=25)
@given(st.sampled_from(["XNYS", "24/7"]), st.sets(st.integers(0, 39), min_size=1))
def test_gaps_and_closed_days_are_exactly_those_of_the_calendar(name, offsets):
    days = {date(2023, 6, 1) + pd.Timedelta(days=offset) for offset in offsets} | {date(2023, 6, 14)}
    sessions = set(Calendar(name).sessions(date(2023, 6, 1), date(2023, 7, 31)).tolist())
    kept = days & sessions
    prices = load(pd.DataFrame({"A": 1.0, "B": 2.0}, pd.to_datetime(list(days))), calendar=Calendar(name))
    expected = {("dropped", day) for day in days - sessions}
    expected |= {("gap", day) for day in sessions - days if min(kept) < day < max(kept)}
    for symbol in "AB":
        assert prices.series[symbol].dates.tolist() == sorted(kept)
        assert {(one.kind, one.day) for one in prices.manifest.faults if one.symbol == symbol} == expected


@pytest.mark.parametrize("name", ["XLON", "24/7"])
def test_another_exchange_is_whole_on_its_calendar_and_told_of_it_on_xnys(parity, name):
    closes = closes_on(Calendar(name), "2023-01-01", "2024-12-31")
    closes.to_csv("SPY.csv")
    assert "--calendar" in parity("prices", "SPY.csv").err
    write("parity.toml", f'calendar = "{name}"')
    run = parity("prices", "SPY.csv")
    assert (run.status, run.err, len(run.out.splitlines())) == (0, "", len(closes) + 1)


def test_dates_that_a_calendar_does_not_know_are_not_taken_for_closed_days():
    prices = load(pd.DataFrame({"A": 1.0}, pd.bdate_range("1996-12-02", "1997-01-31")), calendar=Calendar("XTKS"))
    assert (prices.series, "where the calendar XTKS begins" in said(prices)) == ({}, True)


def test_a_rate_may_lack_bond_holidays_and_be_zero_or_below():
    assert load(DATA / "conformance/macro/prices.csv").refused == []
    closes = closes_on(XNYS, "2017-10-01", "2019-11-30") - 100
    holidays = ["2017-10-09", "2017-11-10", "2018-10-08", "2018-11-12", "2019-10-14", "2019-11-11"]
    closes = closes.drop(pd.to_datetime([*holidays, "2018-11-13"]))
    prices = load(pd.DataFrame({"DGS3MO": closes, "SPY": closes + 200}))
    assert faults(prices)[0] == ("gap", "DGS3MO", "2018-11-13")
    assert (len(prices.refusals["DGS3MO"]), len(prices.refusals["SPY"])) == (1, 7)
    assert prices.series["DGS3MO"].closes.tolist() == closes.tolist()


def test_a_rates_value_on_a_closed_day_is_dropped_and_can_be_accepted():
    write("DGS10.csv", "DATE,DGS10\n2023-04-06,3.30\n2023-04-07,3.39\n2023-04-08,.\n2023-04-10,3.41\n2023-04-11,.\n")
    assert faults(load("DGS10.csv")) == [("dropped", "DGS10", "2023-04-07")]
    accepted = load("DGS10.csv", accept=Accepted({"DGS10": frozenset({date(2023, 4, 7)})}))
    assert (faults(accepted), accepted.series["DGS10"].closes.tolist()) == ([], [3.30, 3.41])


def test_advice_for_symbols_that_a_refresh_does_not_bring():
    manifest = load(DATA / "price-files/more/fred-vixcls/VIXCLS.csv").manifest
    assert "^VIX=" in where_to_find("^VIX", manifest)
    assert "series/DFF" in where_to_find("DFF", manifest)
    assert where_to_find("SPY", manifest) is None


COPIES = {
    "whole": (YEAR, True),
    "a later listing": (YEAR[200:], True),
    "single precision": (YEAR.astype("float32").astype("float64"), True),
    "a live last bar": (YEAR.where(YEAR.index < "2023-12-29", YEAR + 1), True),
    "half of the history": (YEAR.where(YEAR.index < "2023-07-01", YEAR + OTHER / 100), True),
    "a short overlap": (YEAR[245:], False),
    "now and then": (YEAR.where(np.arange(250) % 9 > 0, YEAR + 0.01), False),
    "a day late": (YEAR.shift(), False),
    "another symbol": (OTHER, False),
}


@pytest.mark.parametrize("name", COPIES)
def test_same_closes(name):
    copy, is_refused = COPIES[name]
    prices = load(pd.DataFrame({"A": YEAR, "B": copy, "C": OTHER * 2}))
    assert faults(prices) == [("same_closes", "A", "None"), ("same_closes", "B", "None")] * is_refused


def test_constant_closes_are_no_copies():
    steps = pd.Series(np.arange(250) // 50 * 0.25, YEAR.index)
    assert faults(load(pd.DataFrame({"VMFXX": 1.0, "SPAXX": 1.0, "DTB3": steps, "DTB6": steps}))) == []


def test_the_line_given_accepts_every_group_of_copies():
    frame = pd.DataFrame({f"S{number}": YEAR for number in range(60)} | {"^A": OTHER, "B.L": OTHER})
    before = Accepted(same_closes=(frozenset({"S0", "S1"}),))
    message = refusal(load(frame, accept=before).refused, before)
    assert message.count("have the same closes") == 2
    write("parity.toml", message[message.index("[accept]") :])
    assert load(frame, accept=load_settings().accept).refused == []


def test_copies_refuse_the_pairs_that_read_either():
    frame = price_frame().assign(COPY=lambda frame: frame["QQQ"])
    report = check([case("canonical"), case("three-trend-filters")], frame)
    assert report["canonical"].verdict == "pass"
    assert 'same_closes = [["COPY", "QQQ"]]' in report["three-trend-filters"].error


SAMPLE = pd.read_csv(sample.fixtures_folder() / sample.PRICES_NAME, index_col="date")
SAVED_AGAIN = {
    "a BOM": lambda: SAMPLE.to_csv("p.csv", encoding="utf-8-sig"),
    "Parquet": lambda: SAMPLE.astype("float32").to_parquet("p.csv"),
    "a row less": lambda: SAMPLE[1:].to_csv("p.csv"),
    "a week, newest first": lambda: SAMPLE[505:500:-1].to_csv("p.csv"),
    "one column, renamed and rounded": lambda: SAMPLE["IEF"].rename("TLT").round(2).to_csv("p.csv"),
    "beside other prices": lambda: SAMPLE.assign(SPY=1.0, QQQ=2.0).to_csv("p.csv"),
}


@pytest.mark.parametrize("name", SAVED_AGAIN)
def test_the_sample_is_known_by_its_values(name):
    SAVED_AGAIN[name]()
    assert load("p.csv").manifest.is_sample


def test_only_the_sample_is_the_sample():
    assert load(SAMPLE).manifest.is_sample
    assert not load(SAMPLE.shift(7)).manifest.is_sample
    assert not load(DATA / "conformance/macro/prices.csv").manifest.is_sample
