import csv
import io
import time
from datetime import date

import numpy as np
import pandas as pd
import pytest

from parity_pipeline import check, load_prices
from parity_pipeline.prices.symbols import symbol_in_name
from tests.support.build import DATA, case, indicator, literal_pair, price_frame, signal, strategy, write

FILES = DATA / "price-files"
EXPECTED = pd.read_csv(FILES / "layouts/expected.csv", index_col="date")["close"]
DATES = pd.to_datetime(EXPECTED.index)
FAULTS = list(csv.DictReader((FILES / "faults/cases.csv").read_text().splitlines()))


def spy(run):
    assert run.status == 0, run.err
    return pd.read_csv(io.StringIO(run.out), index_col="date").query("symbol == 'SPY'")["close"].to_dict()


def table(dates=EXPECTED.index, closes=EXPECTED, header="Date,Close", row='"{}","{}"'):
    return "\n".join([header, *(row.format(day, close) for day, close in zip(dates, closes, strict=True))]) + "\n"


@pytest.mark.parametrize("folder", sorted(FILES.glob("layouts/*/")), ids=lambda folder: folder.name)
def test_each_layout(parity, folder):
    run = parity("prices", folder)
    assert (spy(run), run.err) == (EXPECTED.to_dict(), "")


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault["name"])
def test_each_fault(parity, fault):
    run = parity("prices", FILES / "faults" / fault["name"])
    assert fault["must_name"] in run.err
    if fault["outcome"] == "refuse":
        assert (run.status, run.out) == (2, "")
    else:
        assert (spy(run), bool(run.err)) == (EXPECTED.to_dict(), fault["outcome"] == "warn")


@pytest.mark.parametrize("order", ["day-first", "month-first"])
def test_the_calendar_settles_short_dates(parity, order):
    assert spy(parity("prices", FILES / "short" / order)) == EXPECTED["2024-11-01":"2024-11-12"].to_dict()


SPELLINGS = {
    "words": table(DATES.strftime("%b %d, %Y")),
    "short year": table(DATES.strftime("%d-%b-%y")),
    "compact": table(DATES.strftime("%Y%m%d")),
    "serial": table((DATES - pd.Timestamp("1899-12-30")).days),
    "milliseconds": table(DATES.as_unit("ms").astype("int64")),
    "with a time": table(DATES.strftime("%m/%d/%Y 4:00 PM")),
    "utc midnight in new york": table(DATES.tz_localize("UTC").tz_convert("America/New_York")),
    "new york midnight in los angeles": table(DATES.tz_localize("America/New_York").tz_convert("America/Los_Angeles")),
    "the open in sydney": table(
        (DATES + pd.Timedelta("9h30min")).tz_localize("America/New_York").tz_convert("Australia/Sydney")
    ),
    "thousands points": table(closes=[f"{close:_.2f}".replace(".", ",").replace("_", ".") for close in EXPECTED]),
    "spaces": table(header=" DATE , adj. close ", row="{} , {} "),
    "title, units and total": "Exported,2024-12-03\n\n"
    + table(header="Date,Close\n,USD")
    + "\nTotal,30000\nSource: a vendor\n",
    "unnamed index": table(header=",SPY"),
    "joined names": table(header="Index,SPY.Close,SPY.Adjusted", row="{},1,{}"),
    "notes in a wide table": table(header="Date,Note,SPY", row="{},checked,{}"),
    "trailing separator": table(row="{},{},").replace("\n", "\r"),
    "json rows": pd.DataFrame({"date": EXPECTED.index, "close": 1, "adjClose": EXPECTED}).to_json(orient="records"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_other_spellings(parity, name):
    assert spy(parity("prices", write("SPY.csv", SPELLINGS[name]))) == EXPECTED.to_dict()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table().replace("985.29", "about 985"), "line 3: Close on 2024-10-22: 'about 985' is not a number"),
        (table().replace("2024-10-21", "2024-13-45"), "line 2: '2024-13-45' is not a date"),
        (table().replace("2024-12-02", "2O24-12-02"), "line 31:"),
        (table()[:-12], "line 31: the row has 1 fields"),
        (table(closes=[f"{close:,.2f}" for close in EXPECTED], row="{},{}"), "the row has 3 fields"),
        (table(closes=["1,234"] * 30), "'1,234' is ambiguous"),
        (table(header="Date,Close,Close", row="{0},{1},{1}"), "2 columns are named 'Close'"),
    ],
)
def test_unreadable_tables(parity, text, message):
    run = parity("prices", write("SPY.csv", text))
    assert (run.status, "SPY.csv: " in run.err, message in run.err) == (2, True, True), run.err


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "America/Los_Angeles"])
def test_the_local_time_zone_changes_nothing(parity, monkeypatch, zone):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        runs = [
            parity("prices", FILES / "layouts" / name) for name in ("tradingview", "livefolio-json", "yahoo-chart-json")
        ]
    time.tzset()
    assert all(spy(run) == EXPECTED.to_dict() for run in runs)


@pytest.mark.parametrize(
    ("name", "symbol"),
    [("BRK-B.csv", "BRK-B"), ("^VIX.csv", "^VIX"), ("spy.us.txt", "SPY"), ("SPY (1).csv", "SPY"), ("prices.csv", None)],
)
def test_symbols_in_file_names(name, symbol):
    assert symbol_in_name(name) == symbol


def test_a_named_symbol_and_two_files_for_one(parity):
    write("download.csv", table())
    assert "pass it as SYMBOL=path" in parity("prices", "download.csv").err
    assert spy(parity("prices", "spy=download.csv")) == EXPECTED.to_dict()
    assert (
        "SPY has prices in both download.csv and SPY.csv"
        in parity("prices", "SPY=download.csv", write("SPY.csv", table())).err
    )


def test_all_faults_come_at_once_and_the_line_given_accepts_them(parity):
    frame = price_frame().rename(columns={"QQQ": "BRK.B", "IEF": "^VIX"})
    frame.loc["2021-03-03", "SPY"] = np.nan
    frame.loc["2022-02-02":, ["BRK.B", "^VIX"]] /= 2
    frame.to_csv("prices.csv")
    run = parity("prices", "prices.csv")
    assert (run.status, "VIX" in run.err) == (2, False)
    write("parity.toml", run.err[run.err.index("[accept]") :])
    assert parity("prices", "prices.csv").status == 0


def test_a_fault_refuses_only_the_pairs_that_it_can_touch():
    frame = price_frame()
    frame.loc["2021-03-03", "SPY"] = np.nan
    price, average = indicator("Price"), indicator("SMA", lookback=20)
    pairs = {
        "inside the range": (signal(price, ">", average), {"from": "2021-01-04"}, "error"),
        "inside the look-back": (signal(price, ">", average), {"from": "2021-03-22"}, "error"),
        "before the look-back": (signal(price, ">", average), {"from": "2021-04-05"}, "pass"),
        "after the range": (signal(price, ">", average), {"to": "2021-02-26"}, "pass"),
        "an EMA": (signal(price, ">", indicator("EMA", lookback=5)), {"from": "2025-01-02"}, "error"),
        "a band": (signal(price, ">", average, tolerance=1), {"from": "2025-01-02"}, "error"),
        "only held": (signal(indicator("Price", "QQQ"), ">", 200), {}, "pass"),
    }
    lines = [literal_pair(strategy(one), name, **terms) for name, (one, terms, _) in pairs.items()]
    lines.append(literal_pair({"rules": [{"hold": [["SPY", 1]]}]}, "loses a trading day"))
    assert [pair.verdict for pair in check(lines, frame).pairs] == [
        *(verdict for *_, verdict in pairs.values()),
        "error",
    ]
    assert "2021-03-03" in check(lines[2], frame).price_warnings[0]


def test_an_unreadable_file_stops_only_its_readers():
    write("prices/QQQ.csv", "Too Many Requests")
    price_frame()[["SPY", "IEF"]].to_csv("prices/others.csv")
    report = check([case("canonical"), case("three-trend-filters")], "prices")
    assert report["canonical"].verdict == "pass"
    assert "QQQ.csv" in report["three-trend-filters"].error


def test_a_bad_last_close_is_in_an_open_range():
    frame = price_frame()
    frame.iloc[-1] = 0
    assert "not a finite number above 0" in check(case("canonical", to=None), frame).pairs[0].error


def test_the_report_names_the_column_used():
    report = check(literal_pair(strategy(signal(indicator("Price"), ">", 1000))), FILES / "layouts/tiingo")
    assert report.inputs[0]["columns"] == {"SPY": "adjClose"}


def test_every_real_file_is_read(market):
    faults = {}
    for folder in (market / "long").iterdir():
        prices = load_prices(folder)
        assert all(len(bars.dates) > 800 for bars in prices.series.values())
        faults |= {symbol: [fault.day for fault in own] for symbol, own in prices.refusals.items()}
    assert sorted(faults) == ["AAPL", "AMD", "IEF", "RRC", "SPY", "VIX"]
    assert (faults["AAPL"], faults["IEF"], len(faults["VIX"])) == ([date(2000, 9, 29)], [date(2011, 2, 17)], 4)
