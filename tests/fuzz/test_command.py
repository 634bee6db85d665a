"""`parity fuzz` on each kind of side, with a pair's own terms, and its files."""

import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from parity_pipeline import check, fuzz
from tests.engines.test_revision import commit
from tests.fuzz.replaying import MISTAKES, entries, replay
from tests.fuzz.strategies import HIDDEN, RIGHT
from tests.support.build import CASES, PRICES, case, write, write_fleet, write_pair

SIDES = """
import pandas as pd

def trend(prices, bars=20):
    close = prices["SPY"].dropna()
    return pd.DataFrame({"SPY": 1.0 * (close > close.rolling(bars).mean() * 1.001), "IEF": 0.25})

def guarded(prices):
    close = prices["SPY"].dropna()
    return trend(prices).mask(close / close.shift() < 0.85, 0.1, axis=0)

def late(prices):
    return trend(prices).iloc[30:]
"""
COMMAND = """
import json, sys, time
bars = json.load(sys.stdin)["prices"]["SPY"]
time.sleep(60 * ("hang" in sys.argv and len(bars["dates"]) != 2768))  # on all but the given prices
print("date,SPY", *(f"{day},{0.5 if 'wrong' in sys.argv else 1}" for day in bars["dates"]), sep="\\n")
"""
GIVEN = ("--prices", MISTAKES / "prices.csv")


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    """One file for all the tests, so that each function's process starts once."""
    return write(tmp_path_factory.mktemp("sides") / "my sides.py", SIDES)


def project(sides, new, terms=""):
    """Functions are loaded relative to the settings, which therefore stay in one folder too."""
    pair = f'[pair.p]\nold = "my sides.py:trend"\nnew = "my sides.py:{new}"\nsymbols = ["SPY", "IEF"]\n{terms}'
    return "--config", write(sides.parent / "parity.toml", pair), "--out", "out"


def waiver(start, end):
    return f'waivers = [{{ reason = "known", from = {start}, to = {end}, expires = 2099-01-01 }}]'


def test_two_sides_the_printed_command_and_the_default_folder(parity, sides):
    both = f"{sides}:trend", f"{sides}:guarded"
    run = parity("fuzz", *both, *GIVEN, "--tolerance", 0.001, "--rename", "IEF=BONDS")
    [entry] = entries("parity-report")
    assert (run.status, entry["found"], entry["tie"]) == (1, True, None)
    assert Path("parity-report", entry["counterexample"]).is_file()
    assert entry["finding"].splitlines()[0] in run.out
    assert "--tolerance 0.001 --rename IEF=BONDS" in entry["replay"]
    assert replay(parity, run).status == 1

    write("parity-report/fuzz/mine.csv", "kept")
    write("parity-report/report.json", "kept")
    run = parity("fuzz", both[0], both[0], *GIVEN, "--histories", 7)
    assert (run.status, "7 histories" in run.out) == (0, True)
    assert sorted(path.name for path in Path("parity-report").rglob("*.*")) == ["mine.csv", "report.json"]


@pytest.mark.parametrize(
    "terms",
    [
        "",
        'calendar = "XLON"',
        "from = 2031-03-03\nto = 2031-04-30",
        "to = 1999-12-31",
        waiver("2010-01-01", "2021-12-31"),
    ],
)
def test_a_pair_with_symbols_needs_no_prices_and_its_terms_hide_nothing(parity, sides, terms):
    run = parity("fuzz", *project(sides, "guarded", terms))
    assert run.status == 1, run.err
    assert "weights_agree" in replay(parity, run).out


@pytest.mark.parametrize("terms", ["from = 2014-06-02", waiver("2014-01-01", "2014-03-31")])
def test_a_warm_up_that_the_user_set_aside_is_no_find(parity, sides, terms):
    run = parity("fuzz", *project(sides, "late", f'changes = ["old", "new"]\n{terms}'), *GIVEN, "--histories", 20)
    assert (run.status, "Late listings were left out" in run.out) == (0, True), run.out


def test_one_that_was_not_set_aside_is_found_with_no_advice_to_change_the_range(parity, sides):
    run = parity("fuzz", *project(sides, "late"), *GIVEN)
    assert (run.status, entries()[0]["cause"], "--from" in run.out) == (1, "late_start", False)


def test_waivers_that_excuse_something_are_named(parity, sides):
    run = parity("fuzz", *project(sides, "guarded", waiver("2014-01-01", "2024-12-31")), *GIVEN, "--histories", 20)
    assert (run.status, "waivers excused differences" in run.out) == (0, True)


def test_livefolio_pairs_in_folders_and_fleets(parity):
    fleet = write_fleet("my fleet.jsonl", [case("canonical"), case("wrong-period-199") | {"name": "../a b"}])
    run = parity("fuzz", fleet, "--histories", 20, "--out", "out")
    right, wrong = entries()
    assert (run.status, right["found"], right["histories"], wrong["cause"]) == (1, False, 20, "feature")
    assert Path("out", wrong["counterexample"]).resolve().parent == Path("out/fuzz").resolve()
    assert replay(parity, run).status == 1

    run = parity("fuzz", CASES / "wrong-frequency-one-year", CASES / "wrong-unused-feature", "--out", "out")
    assert [entry["found"] for entry in entries()] == [True, True]
    assert replay(parity, run).status == 1


def test_a_find_is_short_though_the_range_is_long_and_fixed():
    pair = case("wrong-period-199")
    find = fuzz(pair).pairs[0].find
    assert find.dates < 230
    assert check(pair, find.to_frame()).pairs[0].mismatched_cells


def test_a_live_history_is_not_held_against_generated_prices(parity):
    folder = write_pair("pair", case("canonical"))
    write("pair/v03_history.csv", parity("targets", folder, "--engine", "v03", "--prices", PRICES).out)
    assert fuzz(folder, histories=4)


def test_commands_can_be_fuzzed_and_one_that_hangs_is_run_no_more(parity):
    write("engine.py", COMMAND)

    def settings(flag, timeout):
        old, new = ([sys.executable, "-S", "engine.py", word] for word in ("right", flag))
        sides = f"old = {{ command = {old} }}\nnew = {{ command = {new}, timeout = {timeout} }}"
        write("parity.toml", f'[pair.p]\nsymbols = ["SPY"]\n{sides}')

    settings("wrong", 60)
    run = parity("fuzz", "p", *GIVEN)
    assert (run.status, replay(parity, run).status) == (1, 1)
    settings("hang", 5)
    assert "timed out" in fuzz("p", prices=GIVEN[1], histories=20).pairs[0].find.finding


def test_against_a_revision(parity, monkeypatch):
    monkeypatch.chdir(commit({"sides.py": SIDES + "weights = trend"}))
    write("sides.py", SIDES + "weights = guarded")
    run = parity("fuzz", "sides.py:weights", "--against", "main", *GIVEN)
    assert (run.status, replay(parity, run).status) == (1, 1)


def test_a_recording_is_refused_or_named_as_left_out(parity):
    write("held.csv", "date,SPY\n2024-01-02,1\n")
    write_pair("pairs/port", case("canonical"))
    write("parity.toml", 'pairs = ["pairs"]\n[pair.recorded]\nold = "held.csv"\nnew = "pairs/port/v04.json"')
    run = parity("fuzz", "--histories", 3)
    assert (run.status, "Left out" in run.err, "recorded" in run.err) == (0, True, True)
    for named in (["recorded"], ["held.csv", "pairs/port/v04.json"]):
        run = parity("fuzz", *named)
        assert (run.status, "held.csv is a recording" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("more", "why"),
    [
        (["--histories", 0], "histories"),
        ([], "which symbols"),
        (["--prices", "gappy.csv"], "refused"),
        (["--prices", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_input_leaves_no_earlier_verdict(parity, sides, more, why):
    write("gappy.csv", "date,SPY\n2024-01-02,100\n2024-01-05,101\n")
    write("out/fuzz.json", '{"pairs": [{"name": "earlier", "found": false}]}')
    run = parity("fuzz", f"{sides}:trend", f"{sides}:trend", "--out", "out", *more)
    assert (run.status, why in run.err) == (2, True)
    assert not Path("out/fuzz.json").exists() or entries()[0]["error"]


def test_progress_counts_every_pairs_histories(parity, monkeypatch):
    seen = []
    monkeypatch.setattr("parity_pipeline.cli.fuzzing.progress_bar", lambda _: nullcontext(lambda *at: seen.append(at)))
    parity("fuzz", CASES / "wrong-period-199", CASES / "canonical", "--histories", 10)
    assert seen == sorted(seen)
    assert {(15, 20), (20, 20)} <= set(seen)


def test_workers_give_the_same_bytes(prices):
    from distributed import LocalCluster

    fleet = [case("canonical") | {"name": f"copy-{n}"} for n in range(15)] + [case("wrong-period-199")]
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1, "silence_logs": 50}
    with LocalCluster(n_workers=2, **options) as cluster:
        for given, histories in ((HIDDEN["under-5-dollars"], 99), (RIGHT["breakout"], 20), ((fleet, None), 2)):
            here = fuzz(*given, prices, histories=histories)
            there = fuzz(*given, prices, histories=histories, cluster=cluster.scheduler_address)
            assert here.files
            assert here.pairs == there.pairs
