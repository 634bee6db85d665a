"""Reading a recording: its columns, blanks, assets and timestamps."""

import gzip
import json
import re
import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.engines.recording.reading import read_recording
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File

RECORDINGS = Path(__file__).parents[1] / "data" / "recordings"
DAYS = pd.to_datetime(["2024-01-02", "2024-01-03"])
FRAME = pd.DataFrame({"SPY": [1.0, 0.0], "IEF": [0.0, -2.0]}, DAYS)
TARGETS = {"01-02": {"SPY": 1}, "01-03": {"IEF": -2}}


def read(source, names=None, **options):
    """In a text, `|` ends a line and `@2` is 2024-01-02."""
    if isinstance(source, str):
        source = re.sub(r"@(\d)", r"2024-01-0\1", source).replace("|", "\n").encode()
    source = File("mine", source) if isinstance(source, bytes) else source
    return read_recording(source, "mine", ReadingOptions(**options), names or {})


def targets(source, **options):
    recording = read(source, **options)
    assert list(recording.allocations.assets) == sorted(recording.allocations.assets)
    pairs = zip(recording.dates, recording.rows, strict=True)
    return {str(day)[5:]: dict(recording.allocations[row]) for day, row in pairs}


def with_column(name, values):
    frame = FRAME.copy()
    frame[name] = values
    return frame


SAME = {
    "wide": "date,SPY,IEF|@2,1,0|@3,0,-2",
    "long": "date,asset,weight|@3,us:ief,-2|@2,SPY,1",
    "json": '[{"date": "@2T00:00:00.000Z", "weights": {"us:SPY": 1}}, {"date": "@3", "weights": {"IEF": -2}}]',
    "packed json": gzip.compress(
        b'[{"date":"2024-01-02","weights":{"SPY":1}},{"date":"2024-01-03","weights":{"IEF":-2}}]'
    ),
    "accounting": "date,SPY,IEF|@2,100%, - |@3,$ -,(200%)",
    "decimal comma": "date;SPY;IEF|@2;1,0;-|@3;0;(2,00)",
    "notes and empty columns": "Targets,,,|Rows,2,,|date,SPY,,IEF|@2,1,,0|,,,|@3,0,,-2|Source,a model,,|Page 1 of 1",
    "overlapping exports": "date,SPY,IEF|@2,1,0|@3,0,-2|@2,1,0",
    "blanks before the first target": "date,SPY,IEF|@1,,|@2,1,|@3,0,-2",
    "cash": "date,SPY,IEF,$USD,cashx|@2,1,0,5,1|@3,0,-2,0,1",
    "CASH that adds up": "date,SPY,IEF,Cash|@2,1,0,0|@3,0,-2,3",
    "unsorted": FRAME[::-1],
    "integers": FRAME.astype(int),
    "nullable": FRAME.astype("Float64").mask(FRAME.eq(0) & [False, True]),
    "arrow": FRAME.astype("double[pyarrow]").mask(FRAME.eq(0) & [False, True]),
    "nullable beside plain": with_column("IEF", pd.array([None, -2], "Int64")),
    "objects": with_column("IEF", [None, Decimal(-2)]).astype(object),
    "texts and numbers": with_column("IEF", ["0", -2]),
    "sparse": FRAME.astype(pd.SparseDtype(float, 0)),
    "categories": FRAME.astype("category"),
    "periods": FRAME.to_period("D"),
    "date objects": FRAME.set_axis([date(2024, 1, 2), date(2024, 1, 3)]),
    "midnight in Tokyo": FRAME.tz_localize("Asia/Tokyo"),
    "two zones": FRAME.set_axis([DAYS[0].tz_localize("UTC"), DAYS[1].tz_localize("Asia/Tokyo")]),
    "date column": FRAME.reset_index(names="date").set_axis([7, 3]),
    "stacked": FRAME.stack().to_frame("weight"),
    "asset first": FRAME.unstack().to_frame("weight"),
    "pivoted": pd.concat({"weight": FRAME}, axis=1),
    "pivoted, saved": pd.concat({"weight": FRAME}, axis=1).rename_axis("date").to_csv(),
    "two levels, typed": "date,weight,weight|,SPY,IEF|@2,1,0|@3,0,-2",
    "parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", SAME)
def test_forms_that_say_the_same(name):
    assert targets(SAME[name]) == TARGETS


@pytest.mark.parametrize("ticker", ["T", "DAY", "NA", "NAN", "TARGET", "TIME", "DATA", "INDEX", "00700", "7203"])
def test_tickers_that_look_like_something_else(ticker):
    frame = pd.DataFrame({ticker: [0.5], "SPY": [0.25]}, DAYS[:1])
    long = f"date,asset,weight|@2,{ticker},0.5|@2,SPY,0.25"
    for source in (frame, frame.to_csv(), frame.to_csv(index_label="time"), frame.to_parquet(), long):
        assert targets(source) == {"01-02": {ticker: 0.5, "SPY": 0.25}}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("date,SPY|@2,1|Total,1", "line 3: 'Total' is not a date"),
        ("date,SPY,IEF|@2,1,0|Total,1", "line 3: 'Total,1' holds values"),
        ("date,SPY,IEF|,long,short|@2,1,1", "line 2, below the header"),
        ('{"@2": {"SPY": 1}}', "must be a list"),
        ("date,SPY|Start,(1e-1)|@2,1", "line 2: 'Start' is not a date"),
        ("date,SPY|@2;1|@3,1", "line 2: the row has 1 fields"),
        (",SPY|@2,1|date,SPY|@3,1", "line 2, above the header"),
        ("date,SPY|@2,1|@3,1,0.5", "line 3: the row has 3 fields"),
        ("date,SPY|@2,1,|@3,1,0.5", "column 3 has no name in the header, and holds '0.5' on 2024-01-03"),
        ("date,SPY|@2,1|,1", "has no date"),
        ('date,SPY|@2,1|"Note|@3,0', "line 3: a quotation mark is never closed"),
        ("date,SPY,note|@2,1,buy", "note on 2024-01-02: 'buy' is not a number.*--ignore note"),
        ("date,SPY|@2,0.5|@3,#N/A", "line 3: SPY on 2024-01-03: '#N/A'"),
        ("date,SPY|@2,0.5|@3,.", "line 3: SPY"),
        ("date,SPY|@2,(-1)", "not a number"),
        ("date,SPY|@2,inf", "not finite"),
        ("date,SPY,us:spy|@2,1,0", "two columns are one asset"),
        ("date,=cmd|@2,1", "'=cmd' is not an asset"),
        ("date,asset,weight|@2,us:+1,1", "is not an asset"),
        ("date,SPY|@2 09:30,1|@2 16:00,0", "2024-01-02 is listed twice"),
        ("date,SPY,rebalance|@2,1,true|@2,1,false", "2024-01-02 is listed twice"),
        ("date,SPY,rebalance|@2,1,", "'' is not true or false"),
        ("date,SPY|@2,|@3,", "lists no targets"),
        ("date,SPY", "no rows"),
        ("date,asset,weight|@2,SPY,1|@2,us:spy,0", "SPY is listed twice on 2024-01-02"),
        ("date,asset,weight|@2 09:30,SPY,1|@2 16:00,IEF,1", "different times of day"),
        ("date,asset,weight,rebalance|@2,SPY,1,true|@2,IEF,1,false", "both true and false"),
        ("date,asset,weight|@2,,1", "a weight but no asset"),
        ("date,asset,shares|@2,SPY,1", "none named weight"),
        ("date,asset,symbol,weight|@2,SPY,IEF,1", "--ignore asset"),
        ('[{"date": "@2", "weights": {"SPY": 1, "SPY": 0}}]', "'SPY' is listed twice"),
        ('[{"date": "@2", "weights": {"SPY": 1, "us:SPY": 0}}]', "SPY is listed twice on 2024-01-02"),
        ('[{"date": "@2", "weights": {}, "short": {"SPY": 1}}]', "--ignore short"),
        ('[{"date": "@2", "weights": {"SPY": true}}]', r"\[0\].weights: 'SPY' has true"),
        ('[{"date": "@2", "weights": {}}, {"date": "soon", "weights": {}}]', r"\[1\].date: 'soon'"),
        ("[]", "lists no targets"),
        (FRAME > 0, "SPY on 2024-01-02: 'True' is not a number; write weights as 1 and 0"),
        (with_column("QQQ", [0.5, True]), "QQQ on 2024-01-03: 'True'"),
        (with_column("QQQ", [[1], [2]]), "QQQ on 2024-01-02"),
        (with_column("QQQ", [1j, 1]), "QQQ on 2024-01-02"),
        (with_column("QQQ", DAYS), "QQQ"),
        (with_column("QQQ", DAYS - DAYS[0]), "QQQ"),
        (with_column(None, 1), "has no name"),
        (FRAME.set_axis(["SPY", "SPY"], axis=1), "two columns are one asset"),
        (FRAME.set_axis([DAYS[0], pd.NaT]), "row 2 of the data: has no date"),
        (FRAME.set_axis([DAYS[0], "Total"]), "'Total' is not a date"),
        (FRAME.set_axis(DAYS[[0, 0]]), "listed twice"),
        (FRAME.to_period("M"), "the period 2024-01 is longer than a day"),
        (FRAME.reset_index(drop=True), "no date column"),
        (FRAME.T, "'SPY' is not a date"),
        (FRAME[:0], "no rows"),
        (FRAME[[]], "lists no targets"),
        (pd.concat({"lse": FRAME}, axis=1), "two levels"),
        (pd.concat({"weight": FRAME, "price": FRAME}, axis=1), "--ignore price"),
    ],
    ids=lambda value: value if isinstance(value, str) else "frame",
)
def test_refusals(source, message):
    with pytest.raises(InputError, match=f"^mine: .*{message}"):
        read(source)


@pytest.mark.parametrize(
    ("source", "ignored"),
    [
        ("date,SPY,Note,IEF|@2,1,buy,0|@3,0,sell,-2", ("Note",)),
        (",date,SPY,IEF|0,@2,1,0|1,@3,0,-2", ("column 1",)),
        ("date,asset,weight,note|@2,SPY,1,a|@3,IEF,-2,b", ("note",)),
        ("date,asset,weight|@2,SPY,1|@2,note,9|@3,IEF,-2", ("note",)),
        ('[{"date": "@2", "weights": {"SPY": 1}, "note": 1}, {"date": "@3", "weights": {"IEF": -2}}]', ("note",)),
        (pd.concat({"weight": FRAME, "note": FRAME}, axis=1), ("note",)),
        (FRAME, ()),
    ],
    ids=range(7),
)
def test_only_what_was_set_aside_is_named(source, ignored):
    ignore = ("note", "column 1", "absent")
    assert (targets(source, ignore=ignore), read(source, ignore=ignore).ignored) == (TARGETS, ignored)


@pytest.mark.parametrize("source", ["date,SPY,IEF|@3,,2|@2,1,", "date,asset,weight|@2,SPY,1|@3,SPY,|@3,IEF,2"])
def test_a_blank_for_a_held_asset_needs_its_meaning(source):
    with pytest.raises(InputError, match=r"SPY is blank on 2024-01-03.*--blanks zero"):
        read(source)
    assert targets(source, blanks="zero")["01-03"] == {"IEF": 2}
    assert targets(source, blanks="keep")["01-03"] == {"IEF": 2, "SPY": 1}


@pytest.mark.parametrize("blanks", [None, "zero", "keep"])
def test_a_row_of_blanks_is_no_row(blanks):
    assert list(targets("date,SPY|@2,1|@3,|@4,1|@5,", blanks=blanks)) == ["01-02", "01-04"]


def test_a_row_of_blanks_that_may_be_cash_needs_its_meaning():
    repeating, flagged = "date,SPY|@1,|@2,1|@3,1|@4,", "date,SPY,rebalance|@2,1,1|@3,,|@4,,1"
    for source in (repeating, flagged):
        with pytest.raises(InputError, match="2024-01-04 is blank, which could mean all cash or no change"):
            read(source)
        assert targets(source, blanks="zero")["01-04"] == {}
    assert list(targets(repeating, blanks="keep")) == ["01-02", "01-03"]
    assert targets(flagged, blanks="keep") == {"01-02": {"SPY": 1}, "01-04": {"SPY": 1}}


def test_venues_are_kept_apart():
    assert targets("date,lse:BA,us:BA|@2,1,-1") == {"01-02": {"LSE:BA": 1, "BA": -1}}


def test_the_ticker_cash_is_kept_unless_it_completes_every_row():
    assert targets("date,SPY,CASH|@2,0.5,0.5|@3,0.5,0.5001")["01-02"] == {"SPY": 0.5, "CASH": 0.5}
    assert targets("date,SPY,CASH,CASHX|@2,0.5,0.25,0.25")["01-02"] == {"SPY": 0.5, "CASH": 0.25}
    assert targets("date,us:C|@2,1", names={"us:C": "CASH"})["01-02"] == {"CASH": 1}
    assert targets("date,SPY,CASH|@2,50,50", rename=(("cash", "CASHX"),))["01-02"] == {"SPY": 50}


def test_renaming():
    assert targets("date,A,B|@2,1,2", rename=(("a", "B"), ("us:B", "a"))) == {"01-02": {"A": 2, "B": 1}}
    assert targets("date,Equity(1 [QQQ])|@2,1", rename=(("Equity(1 [QQQ])", "QQQ"),)) == {"01-02": {"QQQ": 1}}
    renamed = (("FB", "META"),)
    assert list(targets("date,FB,META|@2,1,0|@3,0,2", rename=renamed).values()) == [{"META": 1}, {"META": 2}]
    with pytest.raises(InputError, match="META is listed twice on 2024-01-02, as FB and META"):
        read("date,FB,META|@2,1,-1", rename=renamed)
    with pytest.raises(InputError, match="gives FB two names"):
        read(FRAME, rename=(*renamed, ("FB", "SPY")))
    with pytest.raises(InputError, match="'=1' is not an asset"):
        read(FRAME, rename=(("SPY", "=1"),))


def test_a_strategys_ids_for_one_asset_add_up():
    names = {"us:A": "QQQ?L=2", "us:B": "QQQ?L=2"}
    assert targets('[{"date": "@2", "weights": {"us:A": 1, "us:B": 2}}]', names=names) == {"01-02": {"QQQ?L=2": 3}}


@pytest.mark.parametrize(
    ("stamp", "calendar", "day"),
    [
        ("@3 23:30", None, "01-03"),
        ("@3 21:00Z", None, "01-03"),
        ("@3 00:00+11:00", None, "01-03"),
        ("@3 00:05Z", None, None),
        ("@3 10:00+11:00", None, None),
        ("1704240300", None, None),
        ("@3 00:05Z", XNYS, "01-02"),
        ("@3 00:00Z", XNYS, "01-02"),
        ("@2 23:00Z", Calendar("XASX"), "01-03"),
    ],
)
def test_timestamps(stamp, calendar, day):
    for source in (f"date,SPY|{stamp},1", json.dumps([{"date": stamp, "weights": {}}])):
        if day:
            assert list(targets(source, calendar=calendar)) == [day]
        else:
            with pytest.raises(InputError, match="--calendar"):
                read(source)


def test_all_cash_is_a_target():
    printed = "date,asset,weight,rebalance|@2,,0,true|@3,SPY?L=2,1,false"
    assert targets(printed) == {"01-02": {}, "01-03": {"SPY?L=2": 1}}
    assert read(printed).rebalances.tolist() == [True, False]
    assert targets(FRAME * 0) == {"01-02": {}, "01-03": {}}


def test_the_callers_frame_is_neither_changed_nor_kept():
    frame = pd.DataFrame({"A": [1.0, 2.0], "B": [3.0, 4.0]}, DAYS)
    recording = read(frame)
    frame.iloc[0, 0] = 9
    assert recording.allocations[recording.rows[0]] == (("A", 1), ("B", 3))


def test_too_many_dates_by_assets_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "RECORDING_CELLS", 3)
    with pytest.raises(InputError, match="2 dates by 2 assets is past the limit"):
        read(SAME["long"])


@pytest.mark.parametrize("seed", range(10))
def test_random_histories_read_back_from_every_form(seed):
    random = np.random.default_rng(seed)
    mixes = random.normal(size=(6, 4)) * (random.random((6, 4)) < 0.6)
    days = pd.bdate_range("2024-01-02", periods=30, name="date")
    frame = pd.DataFrame(mixes[random.integers(6, size=30)], days, ["D", "B", "A", "C"]).sample(
        frac=1, random_state=seed
    )
    held = {day: {asset: weight for asset, weight in row.items() if weight} for day, row in frame.iterrows()}
    long = frame.reset_index().melt("date", var_name="asset", value_name="weight")
    listed = json.dumps([{"date": f"{day:%F}", "weights": weights} for day, weights in held.items()])
    for source in (frame, frame.to_csv(), long, long.to_csv(index=False), long.to_parquet(), listed):
        assert targets(source) == {f"{day:%m-%d}": weights for day, weights in held.items()}


REFUSED = (
    *("blank-for-held", "error-cells", "listed-twice", "side-column", "true-false", "two-weight-columns"),
    *("unnamed-column", "zone-unsaid"),
)


@pytest.mark.parametrize("name", REFUSED)
def test_shared_cases_are_refused_in_their_words(name):
    with pytest.raises(InputError) as refusal:
        read((RECORDINGS / name / "new.csv").read_bytes())
    for pattern in json.loads((RECORDINGS / name / "expected.json").read_text())["names"]:
        assert re.search(pattern, str(refusal.value))


def test_the_shared_wide_recordings_read_as_pandas_reads_them():
    compared = 0
    for path in RECORDINGS.glob("*/*.csv*"):
        frame = pd.read_csv(path, index_col=0).dropna(how="all")
        if path.parent.name in REFUSED or any(kind != np.float64 for kind in frame.dtypes):
            continue
        recording = read(path.read_bytes(), blanks="zero", calendar=Calendar("XASX"))
        expected = frame.rename(columns=lambda name: name.upper().removeprefix("US:"))
        expected = expected.drop(columns="$USD", errors="ignore").fillna(0).sort_index(axis=1)
        assert recording.allocations.assets == tuple(expected.columns), path
        assert recording.dates.astype(str).tolist() == [stamp[:10] for stamp in expected.index], path
        assert np.allclose(recording.allocations.weights[recording.rows], expected, rtol=0, atol=1e-9), path
        compared += 1
    assert compared > 90


def test_reading_needs_no_validator_and_no_calendar():
    script = f"""
import sys
from parity_pipeline.engines.recording.reading import File, read_recording
read_recording(File("mine", {b"date,SPY" + bytes([10]) + b"2024-01-02T21:00Z,1"!r}))
print(sorted({{"pandera", "exchange_calendars", "openpyxl"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"
