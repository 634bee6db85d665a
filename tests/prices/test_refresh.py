"""The real yfinance, against a server on loopback."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import numpy as np
import pytest
from yfinance.data import YfData

from parity_pipeline import InputError, check, load_prices
from parity_pipeline.settings import load_settings
from parity_pipeline.tasks.refresh import refresh
from parity_pipeline.tasks.scaffold import init_project
from tests.support.build import ROOT, price_frame, read_report, write
from tests.support.yahoo import chart, error, serving

SNAPSHOT = Path("fixtures/snapshot.parquet")
FRAME = price_frame()


@pytest.fixture
def yahoo():
    """A project whose snapshot ends on 2025-12-31, and a server that has the later bars."""
    list(init_project(Path()))
    with serving() as server:
        YfData(session=server.session)  # yfinance keeps the last session for the whole process
        server.pauses = []
        server.refresh = lambda *symbols, **options: refresh(
            load_settings(), symbols, session=server.session, sleep=server.pauses.append, **options
        )
        server.replies = {symbol: chart(FRAME[symbol][:"2025-12-31"]) for symbol in FRAME}
        server.refresh()
        server.replies = {symbol: chart(FRAME[symbol]) for symbol in FRAME}
        server.asked.clear()
        yield server


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_snapshot_takes_the_samples_place_and_open_pairs_follow_it(yahoo, parity):
    assert str(check()["three-filters"].compare_to) == "2025-12-30"
    before, run = contents(), parity("refresh")
    assert "SPY: 2020-01-02 to 2026-05-01, 83 new sessions, 0 daily returns restated" in run.out
    assert [path for path, data in contents().items() if before.get(path) != data] == [SNAPSHOT]
    assert "SAMPLE" not in parity("check").out
    report = read_report("parity-report")
    assert report["pairs"][1]["compare_to"] == "2026-05-01"
    assert report["snapshot"]["sha256"] in run.out
    np.testing.assert_array_equal(load_prices().series["SPY"].closes, FRAME["SPY"])


def test_named_and_stored_symbols_are_fetched(yahoo):
    yahoo.replies["^VIX"] = chart(FRAME["IEF"].rename("^VIX"))
    yahoo.refresh("^vix")
    yahoo.refresh()
    assert yahoo.asked == ["IEF", "QQQ", "SPY", "^VIX"] * 2


def test_restated_returns_are_told_from_jitter_and_rescaling(yahoo):
    closes = FRAME["SPY"] * (1 + np.random.default_rng(0).uniform(-1e-6, 1e-6, len(FRAME)))
    closes[:"2024-03-14"] *= 0.997
    yahoo.replies["SPY"] = chart(closes)
    assert [[str(day) for day in change.restated] for change in yahoo.refresh().changes] == [[], [], ["2024-03-15"]]


@pytest.mark.parametrize(("hour", "last"), [(19, "2026-04-30"), (21, "2026-05-01")])
def test_an_unfinished_bar_is_dropped(yahoo, hour, last):
    assert {str(change.last) for change in yahoo.refresh(now=datetime(2026, 5, 1, hour, tzinfo=UTC)).changes} == {last}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((429, b"Too Many Requests"), "limiting the rate"),
        ((500, b"<html>down</html>"), "status 500"),
        ((200, b"<html>consent</html>"), "a web page"),
        ((404, b'{"chart":{"result":null,"error":{"description":"No data found"}}}'), "No data found"),
        (error(422, "Only 100 years worth of day granularity data"), "Only 100 years"),
        (error(401, "Invalid Crumb", "finance"), "status 401 (Invalid Crumb)"),
        (chart(FRAME["SPY"][:0]), "the chart is empty"),
        (chart(FRAME["SPY"][100:]), "shorter than the stored one"),
        (chart(FRAME["SPY"], adjusted=False), "has no adjusted closes"),
        (chart(FRAME["SPY"].drop("2026-02-03")), "SPY = [2026-02-03]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_history_leaves_every_file_as_it_was(yahoo, reply, message):
    yahoo.replies["SPY"], before = reply, contents()
    with pytest.raises(InputError) as refusal:
        yahoo.refresh()
    assert message in str(refusal.value)
    assert contents() == before
    assert len(yahoo.asked) < 15


def test_a_rate_limit_is_waited_out(yahoo):
    good = yahoo.replies["SPY"]
    yahoo.replies["SPY"] = lambda: good if len(yahoo.pauses) == 2 else (429, b"Too Many Requests")
    assert yahoo.refresh().changes[2].new_sessions == 83
    assert yahoo.pauses == [2, 4]


def test_a_kill_while_writing_leaves_the_old_snapshot(yahoo):
    script = f"""
import os, sys
sys.path.insert(0, {str(ROOT)!r})
from parity_pipeline.tasks.refresh import refresh
from parity_pipeline.settings import load_settings
from tests.support.yahoo import LoopbackSession
os.replace = lambda *_: os.kill(os.getpid(), 9)
refresh(load_settings(), session=LoopbackSession({yahoo.server_port}))
"""
    before = SNAPSHOT.read_bytes()
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
    assert SNAPSHOT.read_bytes() == before
    assert yahoo.refresh().changes[0].new_sessions == 83


def test_an_overtaken_refresh_does_not_undo_the_other(yahoo):
    good = yahoo.replies["SPY"]
    yahoo.replies["TLT"] = chart(FRAME["IEF"].rename("TLT"))

    def overtake():
        yahoo.replies["SPY"] = good
        yahoo.refresh("TLT")
        return good

    yahoo.replies["SPY"] = overtake
    yahoo.refresh()
    assert list(load_prices().series) == ["IEF", "QQQ", "SPY", "TLT"]


@pytest.mark.parametrize(
    ("name", "symbol", "outcome"),
    [
        ("tsla-recent", "TSLA", 5),
        ("AAPL-split-dividend", "AAPL", 49),
        ("NVDA-split", "NVDA", 252),
        ("history_chart_MSFT", "MSFT", 127),
        ("MUV2.DE-null-row", "MUV2.DE", "2017-12-19"),
        ("ALL.AX-live-last-bar", "ALL.AX", "2021-12-27"),
        ("inrx-with-null", "INR=X", "2017-07-11"),
        ("history_chart_VFINX", "VFINX", "bars of 3mo, not daily"),
        ("noData", "CAPIO.ST", "empty"),
        ("not-found-constructed", "NOPE", "No data found"),
    ],
)
def test_recorded_replies(yahoo, market, name, symbol, outcome):
    body = (market / "yahoo" / f"{name}.json").read_bytes()
    yahoo.replies[symbol] = 200, body
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            yahoo.refresh(symbol)
        return
    yahoo.refresh(symbol)
    adjusted = json.loads(body)["chart"]["result"][0]["indicators"]["adjclose"][0]["adjclose"]
    assert (load_prices().series[symbol].closes.tolist(), len(adjusted)) == (adjusted, outcome)


@pytest.fixture
def defs():
    from parity_pipeline.definitions import defs  # slow, and only two tests need it

    return defs


def test_the_job_refreshes_and_then_runs_the_gate(yahoo, defs, tmp_path_factory):
    with dg.instance_for_test(temp_dir=str(tmp_path_factory.mktemp("home"))) as instance:
        assert defs.resolve_job_def("parity_gate").execute_in_process(instance=instance).success
        assert yahoo.asked == []
        job = defs.resolve_job_def("refresh_and_check")
        assert job.execute_in_process(instance=instance).success
        assert read_report("parity-report")["pairs"][1]["compare_to"] == "2026-05-01"
        assert len(instance.fetch_materializations(dg.AssetKey("parity_report"), 9).records) == 2
        write("parity.toml", 'pairs = ["fixtures/examples"]')
        assert not job.execute_in_process(instance=instance, raise_on_error=False).success


@pytest.mark.parametrize(("day", "runs"), [("2026-11-25", 1), ("2026-11-26", 0), ("2026-11-27", 1)])
def test_the_schedule_runs_on_sessions_only(defs, day, runs):
    schedule = defs.resolve_schedule_def("refresh_after_the_close")
    context = dg.build_schedule_context(scheduled_execution_time=datetime.fromisoformat(f"{day}T17:30-05:00"))
    assert len(schedule.evaluate_tick(context).run_requests) == runs
    assert schedule.execution_timezone == "America/New_York"
