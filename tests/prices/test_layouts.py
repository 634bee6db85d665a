"""Layouts as vendors and public repositories have them, with invented values."""

import csv
import gzip
import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from parity_pipeline.calendars import XNYS
from parity_pipeline.prices.symbols import symbol_in_name
from parity_pipeline.settings import PricePath
from tests.support.build import DATA, write
from tests.support.prices import closes_on, load, said

MORE = DATA / "price-files/more"
CASES = list(csv.DictReader((MORE / "cases.csv").read_text().splitlines()))
CLOSES = closes_on(XNYS, "2024-02-01", "2024-03-28").round(2)
SECOND = closes_on(XNYS, "2024-02-01", "2024-03-28", seed=1).round(2) * 2
OPENS = CLOSES.shift().bfill()
# What a template's letters stand for. `c` is the close to be read, and `b` a second symbol's.
VALUES = pd.DataFrame(
    {"c": CLOSES, "b": SECOND, "o": OPENS, "h": np.maximum(CLOSES, OPENS) + 1, "l": np.minimum(CLOSES, OPENS) - 1}
).assign(r=CLOSES.pct_change().fillna(0.001), v=np.arange(40) % 3 * 9000 + 1000, n=range(40), x=CLOSES + 5)


def table(name, header, *rows):
    days = VALUES.to_dict("index").items()
    lines = [row.format(d=day.date(), **values) for day, values in days for row in rows]
    return write(name, "\n".join([header, *lines]) + "\n")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_public_layouts(parity, case):
    run = parity("prices", MORE / case["name"] / case["file"])
    if (expected := MORE / case["name"] / "expected.csv").exists():
        pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(run.out)), pd.read_csv(expected))
    else:
        reason = run.err.rpartition(case["file"])[2]
        assert (run.status, bool(re.search(case["refusal_names"], reason)), "split" in reason) == (2, True, False)


ONE_SYMBOL = [
    ("KO.csv", "t,o,h,l,c,v,n,vw", "{d}T05:00:00Z,{o},{h},{l},{c},{v},{n},{x}"),
    ("KO.csv", "Date,O,H,L,C,V", "{d},{o},{h},{l},{c},{v}"),
    ("KO.csv", "c,h,l,o,s,t,v", "{c},{h},{l},{o},ok,{d},{v}"),
    ("KO.csv", "t,c", "{d},{c}"),
    ("KO.csv", "date,1. open,2. high,3. low,4. close,5. adjusted close,6. volume", "{d},{o},{h},{l},{x},{c},{v}"),
    ("KO.csv", "date,PERMNO,BIDLO,ASKHI,PRC,VOL,RET,SHROUT", "{d},11308,{l},{h},{c},{v},{r},4300"),
    ("KO.csv", "date,PRC,VOL", "{d},{c},{v}"),
    ("KO.csv", "Date,Open,High,Low,Last,Change,Settle,Volume", "{d},{o},{h},{l},{c},{r},{c},{v}"),
    ("KO.csv", "Dates,PX_OPEN,PX_LAST,PX_VOLUME", "{d},{o},{c},{v}"),
    ("KO.csv", "DATE,OPENPRC,ASKHI,BIDLO,PRC,VOL,NUMTRD,SPRTRN", "{d},{o},{h},{l},{c},{v},{n},{r}"),
    ("KO.csv", "date,share price", "{d},{c}"),
    ("KO.csv", "date,stock,code,close", "{d},Coca Cola,17,{c}"),
    ("KO.csv", "realtime_start,realtime_end,date,value", "2024-05-01,2024-05-01,{d},{c}"),
    ("prices.csv", "date,KO:open,KO:close", "{d},{o},{c}"),
    ("prices.csv", "date,\"('Close', 'KO')\",\"('Volume', 'KO')\"", "{d},{c},{v}"),
    ("KO.csv", "Date,NAV", "{d},{c}"),
    ("KO.csv", "Date,NAV,Shares Outstanding", "{d},{c},{v}"),
    ("KO.csv", "date,0", "{d},{c}"),
    ("KO.csv", "date,price,return", "{d},{c},{r}"),
    ("KO.csv", "Date,Series,Prev Close,Open Price,Last Price,Close Price", "{d},EQ,{o},{o},{x},{c}"),
    ("KO.csv", "Date,Name,Close", "{d},Coca-Cola,{c}"),
    ("KO.csv", "id,date,close", "{n},{d},{c}"),
    ("KO.csv", "date,code,close", "{d},,{c}"),
    ("KO.csv", "Date,Time,Open,Close", "{d},16:00,{o},{c}"),
    ("KO.csv", "Data,Abertura,Máxima,Mínima,Fechamento", "{d},{o},{h},{l},{c}"),
    ("wrds.csv", "gvkey,iid,datadate,tic,conm,cshtrd,prccd", "3144,01,{d},KO,COCA-COLA CO,{v},{c}"),
    ("wrds.csv", "PERMNO,date,Ticker,DlyPrc,DlyRet", "11308,{d},KO,{c},{r}"),
    ("export.csv", "date,RIC,close", "{d},KO,{c}"),
    ("all_stocks_5yr.csv", "date,open,close,Name", "{d},{o},{c},KO"),
    ("prices.csv", "Date,KO.Open,KO.Close,KO.Volume,KO.Adjusted", "{d},{o},{x},{v},{c}"),
    ("prices.csv", "date,ko_open,ko_close,ko_adj_close", "{d},{o},{x},{c}"),
    ("prices.csv", "date,KO Price", "{d},{c}"),
]


@pytest.mark.parametrize("layout", ONE_SYMBOL, ids=lambda layout: layout[1])
def test_fields_of_one_bar_are_not_symbols(layout):
    prices = load(table(*layout))
    assert ({name: bars.closes.tolist() for name, bars in prices.series.items()}, said(prices)) == (
        {"KO": CLOSES.tolist()},
        "",
    )


@pytest.mark.parametrize(
    "name", ["Instrument", "Ticker Symbol", "act_symbol", "ts_code", "Stock", "Name", "variable", "Wertpapier", "Index"]
)
def test_a_symbol_column_by_any_name(name):
    prices = load(table("SPY.csv", f"date,currency,{name},close", "{d},USD,KO,{c}", "{d},USD,PEP,{b}"))
    assert {name: bars.closes.tolist() for name, bars in prices.series.items()} == {
        "KO": CLOSES.tolist(),
        "PEP": SECOND.tolist(),
    }


@pytest.mark.parametrize("symbols", ["C,V", "C,V,O", "LOW,OPEN", "LAST,SPY", "NAV,PX", "spy,c", "T,C", "RET,LOW,KO"])
def test_tickers_that_are_also_words(symbols):
    names = symbols.upper().split(",")
    prices = load(table("prices.csv", f"date,{symbols}", ",".join(["{d}", "{c}", "{b}", "{x}"][: len(names) + 1])))
    assert (list(prices.series), said(prices)) == (sorted(names), "")


@pytest.mark.parametrize(
    ("header", "row", "named"),
    [
        ("Date,KO,EUR=", "{d},{c},{b}", "EUR="),
        ("Date,KO,Note", "{d},{c},checked", "Note"),
        ("Date,KO,KO_return,Volume", "{d},{c},{r},{v}", "'KO_return', 'Volume'"),
        ("Unnamed: 0,Date,KO", "{n},{d},{c}", "Unnamed: 0"),
        ("Date,KO.Close,KO.Volume,mavg,PEP", "{d},{c},{v},{x},{b}", "'mavg', 'PEP'"),
        ("Date,Close,PEP", "{d},{c},{b}", "PEP"),
    ],
)
def test_a_column_that_is_not_read_is_named(header, row, named):
    prices = load(table("KO.csv", header, row))
    assert (list(prices.series), prices.series["KO"].closes.tolist(), prices.refused) == (["KO"], CLOSES.tolist(), [])
    assert named in said(prices)


@pytest.mark.parametrize(
    ("header", "rows", "reason"),
    [
        ("Date,Apertura,Massimo,Minimo,Finale,Volumi", ["{d},{o},{h},{l},{c},{v}"], "no column holds a close"),
        ("DATE,OP,HI,LO,CL,VO", ["{d},{o},{h},{l},{c},{v}"], "no column holds a close"),
        ("Date,Prev Close,Open Price", ["{d},{o},{c}"], "no column holds a close"),
        ("date,bid,ask", ["{d},{l},{h}"], "no column holds a close"),
        ("date,bid_close,ask_close", ["{d},{l},{h}"], "no column holds a close"),
        ("date,ticker,score", ["{d},KO,{c}", "{d},PEP,{b}"], "no column holds a close"),
        ("date,Wertpapier,Stand", ["{d},KO,{c}", "{d},PEP,{b}"], "no column holds a close"),
        ("date,PERMNO,RET", ["{d},11308,{r}"], "holds returns"),
        ("date,daily_return", ["{d},{r}"], "holds returns"),
        ("date,KO_ret,PEP_returns", ["{d},{r},{r}"], "returns"),
        ("date,KO,PEP", ["{d},{r},{r}"], "these are returns"),
        ("date,close", ["{d},{r:.2%}"], "these are returns"),
        ("date,yield", ["{d},4.{n}"], "holds yields"),
        ("date,close", ["{d},0.0{v:.0f}"], "may be yields"),
        ("datetime,close", ["{d} 10:00,{c}", "{d} 11:00,{o}"], "intraday"),
        ("datetime,KO,PEP", ["{d} 10:00,{c},{b}", "{d} 11:00,{o},{b}"], "intraday"),
        ("<TICKER>,<DATE>,<TIME>,<CLOSE>", ["KO,{d},100000,{c}", "KO,{d},100500,{o}"], "intraday"),
        ("date,source,close", ["{d},one vendor,{c}", "{d},another,{b}"], "two different closes"),
    ],
)
def test_what_is_not_daily_prices_is_refused_as_what_it_is(header, rows, reason):
    prices = load(table("KO.csv", header, *rows))
    assert (bool(prices.refused), reason in said(prices), "split" in said(prices)) == (True, True, False), said(prices)


def test_weekly_bars_are_refused_as_such():
    assert "not daily bars" in said(load(CLOSES[::5].to_frame()))


def test_warnings_do_not_bury_a_refusal(parity):
    frame = pd.DataFrame({f"S{number}": CLOSES + number for number in range(30)}).asfreq("D")
    frame.to_csv("prices.csv")
    assert parity("prices", "prices.csv").err.count("dropped each row") == 1
    frame.loc["2024-03-05", "S7"] = 0
    frame.to_csv("prices.csv")
    run = parity("prices", "prices.csv")
    assert (run.status, "2024-03-05" in run.err, "dropped" in run.err) == (2, True, False)


@pytest.mark.parametrize(
    ("symbol", "names"),
    [
        ("KO", ["daily-KO.csv", "KO.csv.gz", "ko_us_d.csv", "stock_data_KO.csv", "2024-01-05_KO.csv", "daily_ko.csv"]),
        ("KO", ["Download Data - STOCK_US_XNYS_KO.csv", "WIKI-KO.csv", "my_KO.csv", "1d_KO.xlsx", "KO_vs_PEP.csv"]),
        ("KO", ["KO-2020-2026.json", "Ko.csv", "NYSE_DLY_KO, 1D.csv", "KO_History.csv", "ko_mine.csv", "KO.US.txt"]),
        ("^VIX", ["VIX_History.csv", "VIX_History (1).csv", "%5EVIX.csv", "^vix_d.csv"]),
        ("^VIX3M", ["VIX3M_History.csv"]),
        ("ALL", ["ALL.csv", "ALL_daily.csv"]),
        ("BRK.B", ["BRK.B.csv", "brk.b_daily.csv"]),
        ("BTC-USD", ["BTC-USD.csv", "btc-usd (2).csv"]),
        ("BTCUSDT", ["BTCUSDT-1d.csv", "btcusdt.csv", "Binance_BTCUSDT_d.csv"]),
        ("EURUSD=X", ["EURUSD=X.csv"]),
        ("7203.T", ["7203.T.csv"]),
        ("RELIANCE.NS", ["RELIANCE.NS.csv", "reliance.ns.csv"]),
        (None, ["stock_data.csv", "all_stocks_5yr.csv", "HistoricalData_1699999999.csv", "2024.csv", "backup-KO.csv"]),
        (None, ["Apple Stock Price History.csv", "S&P 500 Historical Data.csv", "portfolio.csv", "test.csv"]),
    ],
)
def test_no_symbol_is_made_up_from_a_files_name(symbol, names):
    assert {name: symbol_in_name(name) for name in names} == dict.fromkeys(names, symbol)


def test_cboes_index_files():
    table("VVIX_History.csv", "DATE,VVIX", "{d:%m/%d/%Y},{c}")
    assert list(load("VVIX_History.csv").series) == ["^VVIX"]


ROWS = [{"date": str(day.date()), "close": close} for day, close in CLOSES.items()]
DOCUMENTS = {
    "results": {"ticker": "KO", "results": [{"t": row["date"], "c": row["close"], "v": 1} for row in ROWS]},
    "historical": {"symbol": "KO", "historical": ROWS},
    "bars by symbol": {"bars": {"KO": ROWS}},
    "rows by date": {"Meta": {"a": "b"}, "Daily": {row["date"]: {"4. close": str(row["close"])} for row in ROWS}},
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_json_with_one_list_of_rows(name):
    assert load(write("KO.json", json.dumps(DOCUMENTS[name]))).series["KO"].closes.tolist() == CLOSES.tolist()


def test_each_entry_of_a_folder_is_read_or_named():
    text = table("prices/A.csv", "date,close", "{d},{c}").read_bytes()
    Path("prices/B.json.gz").write_bytes(gzip.compress(json.dumps(ROWS[:3]).encode()))
    with zipfile.ZipFile("prices/download.zip", "w") as archive:
        archive.writestr("C.csv", text[: text.index(b"2024-02-07")])
    for name in ("D.feather", "older/E.csv", "README.md"):
        write(f"prices/{name}", "text")
    table("prices/export.csv", "date,close", "{d},{b}")
    prices = load("prices", PricePath(Path("prices/export.csv"), "F"))
    assert (list(prices.series), prices.refused) == (["A", "B", "C", "F"], [])
    assert "passed over 'D.feather', 'older':" in said(prices)


@pytest.mark.parametrize(
    ("header", "adjusted", "raw"),
    [
        ("Close,Adj Close", "Adj Close", "Close"),
        ("close,unadjustedClose", "close", "unadjustedClose"),
        ("Close,Volume", "Close", "Close"),
        ("Adj Close,Value", "Adj Close", None),
        ("raw_close,Volume", None, "raw_close"),
    ],
)
def test_the_kind_of_close(header, adjusted, raw):
    path = table("KO.csv", f"date,{header}", "{d},{c},{x}")
    for kind, column in (("adjusted", adjusted), ("raw", raw)):
        prices = load(path, closes=kind)
        assert [origin.column for origin in prices.manifest.origins] == ([column] if column else [])
        assert (f"asks for {kind}" in said(prices)) == (column is None)
        assert prices.manifest.has_other_closes == (len({adjusted, raw} - {None}) == 2)


def test_a_symbol_of_a_joint_download_that_lacks_the_kind_is_refused_alone():
    frame = pd.DataFrame({("Adj Close", "KO"): CLOSES, ("Close", "KO"): CLOSES + 5, ("Adj Close", "PEP"): SECOND})
    prices = load(frame, closes="raw")
    assert (prices.series["KO"].closes.tolist(), list(prices.refusals)) == ((CLOSES + 5).tolist(), ["PEP"])
