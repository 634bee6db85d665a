"""What a refresh stores and keeps, whoever wants the symbols."""

import json
import shutil
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from parity_pipeline import InputError
from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.prices.messages import describe_faults
from parity_pipeline.prices.refresh import Wanted, refresh_snapshot
from parity_pipeline.prices.snapshot import read_snapshot
from parity_pipeline.settings import Accepted
from tests.support.build import DATA, price_frame, write
from tests.support.prices import closes_on, load
from tests.support.yahoo import chart, error, serving

SNAPSHOT = Path("snapshot.parquet")
FRAME = price_frame()[:60]
NOW = datetime(2020, 4, 1, tzinfo=UTC)


@pytest.fixture
def yahoo():
    def refresh(*wanted, now=NOW, accept=None):
        wanted = [Wanted(one, XNYS) if isinstance(one, str) else one for one in wanted]
        return refresh_snapshot(SNAPSHOT, wanted, accept or Accepted(), now=now, session=server.session)

    with serving() as server:
        server.replies = {symbol: chart(FRAME[symbol], raw=FRAME[symbol] + 5) for symbol in FRAME}
        server.refresh = refresh
        yield server


def test_a_snapshot_holds_both_kinds_of_close(yahoo):
    yahoo.refresh("SPY")
    assert load(SNAPSHOT).series["SPY"].closes.tolist() == FRAME["SPY"].tolist()
    assert load(SNAPSHOT, closes="raw").series["SPY"].closes.tolist() == (FRAME["SPY"] + 5).tolist()
    assert load(SNAPSHOT).manifest.has_other_closes


def test_a_snapshot_of_adjusted_closes_alone_opens_and_is_refreshed(yahoo):
    shutil.copy(DATA / "snapshots/adjusted-only.parquet", SNAPSHOT)
    prices = load(SNAPSHOT)
    assert prices.series["SPY"].closes.tolist() == FRAME["SPY"][:30].tolist()
    assert (prices.manifest.snapshot.fetched_at[:10], prices.manifest.has_other_closes) == ("2020-02-14", False)
    raw = load(SNAPSHOT, closes="raw")
    assert (raw.series, "`parity refresh` writes both" in raw.refused[0].detail) == ({}, True)

    del yahoo.replies["IEF"]
    assert [change.new_sessions for change in yahoo.refresh("SPY").changes] == [30]
    raw = load(SNAPSHOT, closes="raw")
    assert (list(raw.series), list(raw.refusals)) == (["SPY"], ["IEF"])


def test_under_100_years_are_asked_for_and_older_bars_are_not_missed(yahoo):
    yahoo.replies["^GSPC"] = chart(closes := closes_on(XNYS, "1927-12-30", "1928-06-29", "^GSPC"))
    yahoo.refresh("^GSPC")
    assert int(yahoo.query["period2"][0]) - int(yahoo.query["period1"][0]) < 100 * 365 * 86_400
    yahoo.replies["^GSPC"] = chart(closes["1928-03-01":])
    assert yahoo.refresh(now=datetime(2027, 2, 5, tzinfo=UTC)).changes[0].first == date(1928, 3, 1)


@pytest.mark.parametrize(("repeat", "kept"), [(250.0, 250.0), (np.nan, FRAME["SPY"].iloc[-1])])
def test_of_a_repeated_last_row_the_later_close_is_kept(yahoo, repeat, kept):
    live = pd.Series([repeat], FRAME.index[-1:] + pd.Timedelta("6h30min"), name="SPY")
    yahoo.replies["SPY"] = chart(pd.concat([FRAME["SPY"], live]))
    assert yahoo.refresh("SPY").warnings == []
    assert load(SNAPSHOT).series["SPY"].closes.tolist() == [*FRAME["SPY"][:-1], kept]


@pytest.mark.parametrize(
    "reply",
    [
        error(404, "may be delisted"),
        error(400, "Data doesn't exist"),
        chart(FRAME["QQQ"][:0]),
        chart(FRAME["QQQ"][-1:]),
    ],
    ids=["not found", "bad request", "empty", "one row"],
)
def test_a_delisted_symbol_blocks_only_its_readers(yahoo, reply):
    yahoo.refresh("SPY", "QQQ")
    yahoo.replies["QQQ"] = reply
    refreshed = yahoo.refresh("SPY")
    assert "no pair reads QQQ, and its stored history is kept" in refreshed.warnings[0]
    assert load(SNAPSHOT, closes="raw").series["QQQ"].closes.tolist() == (FRAME["QQQ"] + 5).tolist()
    with pytest.raises(InputError, match="QQQ"):
        yahoo.refresh("SPY", "QQQ")


def test_a_gap_matters_only_from_the_oldest_horizon(yahoo):
    yahoo.replies["SPY"] = chart(FRAME["SPY"].drop("2020-02-03"))
    later, earlier = (Wanted("SPY", XNYS, lambda _, day=day: date(2020, 2, day)) for day in (4, 3))
    assert "2020-02-03" in yahoo.refresh(later).warnings[0]
    with pytest.raises(InputError, match=r"SPY = \[2020-02-03\]"):
        yahoo.refresh(later, earlier)


def test_yahoo_is_never_asked_for_a_rate(yahoo):
    assert "fred.stlouisfed.org/series/DGS10" in yahoo.refresh("SPY", "DGS10").warnings[0]
    SNAPSHOT.unlink()
    with pytest.raises(InputError, match=r"nothing to fetch.*series/DTB3"):
        yahoo.refresh("dtb3")
    assert yahoo.asked == ["SPY"]


def test_freds_and_cboes_files_serve_beside_the_snapshot(yahoo):
    yahoo.replies["^VIX"] = chart(FRAME["IEF"].rename("^VIX"))
    yahoo.refresh("SPY", "^VIX")
    write("VIX_History.csv", "DATE,OPEN,HIGH,LOW,CLOSE\n01/16/2020,1,1,1,12.32\n01/17/2020,1,1,1,12.1\n")
    write("DGS10.csv", "observation_date,DGS10\n2020-01-17,1.84\n2020-01-20,\n2020-01-21,1.78\n")
    prices = load(SNAPSHOT, "VIX_History.csv", "DGS10.csv")
    assert [len(prices.series[symbol].dates) for symbol in ("SPY", "^VIX", "DGS10")] == [60, 2, 2]
    assert describe_faults(prices.manifest.faults) == ["snapshot.parquet: passed over '^VIX': VIX_History.csv has it"]


def test_each_symbol_keeps_its_own_calendar_and_close(yahoo):
    always, london = Calendar("24/7"), Calendar("XLON")
    yahoo.replies["BTC-USD"] = chart(closes_on(always, "2020-01-01", "2020-03-31", "BTC-USD"), zone="UTC")
    yahoo.replies["VUSA.L"] = chart(closes_on(london, "2020-01-01", "2020-03-31", "VUSA.L"), zone="Europe/London")
    wanted = "SPY", Wanted("BTC-USD", always), Wanted("VUSA.L", XNYS), Wanted("VUSA.L", london)
    changes = yahoo.refresh(*wanted, now=datetime(2020, 3, 31, 17, tzinfo=UTC)).changes
    assert [str(change.last) for change in changes] == ["2020-03-30", "2020-03-27", "2020-03-31"]
    assert yahoo.refresh(now=datetime(2020, 4, 2, tzinfo=UTC)).warnings == []
    stored = read_snapshot(SNAPSHOT)
    assert [history.calendar for history in stored.values()] == [always, XNYS, london]
    assert len(stored["BTC-USD"].adjusted.dates) == 91


def test_bars_from_before_a_calendar_begins_are_dropped_and_named(yahoo):
    tokyo = Calendar("XTKS")
    closes = closes_on(tokyo, "1997-01-01", "1997-02-28", "^N225")
    early = pd.Series([100.0], pd.to_datetime(["1996-12-27"]), name="^N225")
    yahoo.replies["^N225"] = chart(pd.concat([early, closes]), zone="Asia/Tokyo")
    refreshed = yahoo.refresh(Wanted("^N225", tokyo))
    assert (refreshed.changes[0].new_sessions, "XTKS begins" in refreshed.warnings[0]) == (len(closes), True)


def test_a_reply_from_sydney(yahoo, market):
    body = (market / "yahoo/ALL.AX-live-last-bar.json").read_bytes()
    yahoo.replies["ALL.AX"] = 200, body
    sydney = Wanted("ALL.AX", Calendar("XASX"))
    with pytest.raises(InputError, match="--calendar"):
        yahoo.refresh("ALL.AX", now=datetime(2022, 2, 1, tzinfo=UTC))
    live = yahoo.refresh(sydney, now=datetime.fromisoformat("2022-01-13T16:10:07+11:00"))
    assert (live.changes[0].last, live.warnings) == (date(2022, 1, 12), [])
    yahoo.refresh(sydney, now=datetime.fromisoformat("2022-01-13T17:00+11:00"))
    adjusted = json.loads(body)["chart"]["result"][0]["indicators"]["adjclose"][0]["adjclose"]
    assert load(SNAPSHOT, calendar=sydney.calendar).series["ALL.AX"].closes.tolist() == adjusted


def test_a_reply_from_xetra_lacks_only_its_null_row(yahoo, market):
    yahoo.replies["MUV2.DE"] = 200, (market / "yahoo/MUV2.DE-null-row.json").read_bytes()
    xetra = Wanted("MUV2.DE", Calendar("XETR"))
    with pytest.raises(InputError, match=r'"MUV2.DE" = \[2017-12-19\]'):
        yahoo.refresh(xetra)
    refreshed = yahoo.refresh(xetra, accept=Accepted({"MUV2.DE": frozenset({date(2017, 12, 19)})}))
    assert refreshed.changes[0].new_sessions == 122
    assert [line.rpartition("where ")[2] for line in refreshed.warnings] == ["XETR was closed: 2018-05-21"]
