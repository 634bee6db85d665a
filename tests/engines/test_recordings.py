"""`parity diff`, engines that run as commands, and live histories."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from parity_pipeline import InputError, check, diff, prove
from tests.support.build import CASES, PRICES, ROOT, case, price_frame, read_report, write, write_pair

# Hands the request to our own command, as a stand-in for somebody's engine.
ENGINE = """
import json, pathlib, subprocess, sys, tempfile
request, folder = json.load(sys.stdin), pathlib.Path(tempfile.mkdtemp(dir="."))
(folder / (request["engine"] + ".json")).write_text(json.dumps(request["strategy"]))
rows = [f"{day},{symbol},{close!r}" for symbol, bars in request["prices"].items() for day, close in zip(*bars.values())]
(folder / "prices.csv").write_text("\\n".join(["date,symbol,close", *rows]))
options = ["--engine", request["engine"], "--from", request["from"], "--to", request["to"], "--prices", "prices.csv"]
subprocess.run(["parity", "targets", ".", *options], cwd=folder)
"""


@pytest.fixture(scope="module")
def weights(prices):
    return check(case("all-cash"), prices).targets("all-cash", "v04")


def as_sdk(frame):
    return [
        {"date": f"{day:%FT%T}.000Z", "weights": {f"us:{k}": v for k, v in row.items() if v}}
        for day, row in frame.iterrows()
    ]


def invested(frame):
    return frame[frame.any(axis=1).cummax()]


def week_ends(frame):
    return frame.groupby(frame.index.to_period("W")).tail(1)


def name_engine(side, script, timeout=60):
    command = json.dumps([sys.executable, "-c", script])
    write("parity.toml", f"[engines.{side}]\ncommand = {command}\ntimeout = {timeout}\n")


FORMS = {
    "wide.csv": lambda frame, path: frame.to_csv(path),
    "wide.parquet": lambda frame, path: frame.to_parquet(path),
    "sdk.json": lambda frame, path: write(path, json.dumps(as_sdk(frame))),
    "rebalances.json": lambda frame, path: write(path, json.dumps(as_sdk(week_ends(frame)))),
    "changes.csv": lambda frame, path: frame[frame.diff().ne(0).any(axis=1)].to_csv(path),
    "vectorbt.csv": lambda frame, path: week_ends(frame).reindex(frame.index).to_csv(path),
    "spreadsheet.csv": lambda frame, path: (
        frame.assign(Cash=1 - frame.sum(axis=1))
        .map("{:.0%}".format)[::-1]
        .to_csv(path, sep=";", date_format="%d.%m.%Y")
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_of_recording(parity, weights, name):
    write("old.csv", parity("targets", CASES / "all-cash", "--engine", "v04", "--prices", PRICES).out)
    FORMS[name](weights, name)
    declared = ["--changes", "new"] if name == "changes.csv" else []
    run = parity("diff", "old.csv", name, *declared, "--out", "out")
    pair = read_report()["pairs"][0]
    assert (run.status, pair["sessions"]) == (0, len(invested(weights))), run.err
    FORMS[name](weights * 0.5, name)
    assert parity("diff", "old.csv", name, *declared).status == 1


def test_one_sided_ends_fail_unless_the_range_leaves_them_out(weights):
    held = invested(weights)
    assert diff(held, held[3:])["diff"].failed_checks == ["weights_agree"]
    assert diff(held, held[:-1])["diff"].failed_checks == ["dates_agree"]
    assert diff(held, held[3:], start=held.index[3])
    assert diff(held, held[:-1], end=held.index[-2])
    assert not diff(weights[:500], weights[600:])


def test_a_hole_in_a_daily_recording_is_not_excused(weights):
    assert diff(weights, weights.drop(weights.index[500:520]))["diff"].failed_checks == ["dates_agree"]


def test_weights_that_change_every_day(weights):
    drifting = weights + np.random.default_rng(0).random(weights.shape)
    other = drifting + 5e-7
    other.iloc[700, 0] += 1e-5
    pair = diff(drifting, other)["diff"]
    assert (pair.mismatched_cells, pair.matched_cells) == (1, weights.size - 1)


def test_blank_rows_that_may_mean_cash_are_refused(weights):
    with pytest.raises(InputError, match="could mean all cash or no change"):
        diff(weights, weights.replace(0, np.nan))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,asset,weight\n2024-01-02,SPY,\n", "every weight is blank"),
        ("date,asset,weight\n2024-01-02,SPY,1\n2024-01-02,SPY,0.5\n", "SPY is listed twice on 2024-01-02"),
        ("date,SPY\n2024-01-02,inf\n", "not finite"),
        ("date,SPY\n2024-01-02,1\n2024-01-02,0\n", "listed twice"),
        ('[{"date": "2024-01-02", "weights": {"us:SPY": null}}]', "[0].weights"),
        ("[]", "lists no targets"),
    ],
)
def test_bad_recordings(parity, text, message):
    run = parity("diff", write("bad.csv", text), "bad.csv")
    assert (run.status, message in run.err) == (2, True), run.err


@pytest.mark.parametrize("side", ["v03", "v04"])
def test_either_side_can_be_a_command(prices, side):
    name_engine(side, ENGINE)
    report = check([case("range-ends-midweek"), case("wrong-period-199")], prices, prove=True)
    assert [(pair.verdict, pair.mismatched_cells) for pair in report.pairs] == [("pass", 0), ("fail", 15)]
    assert (report.pairs[0].proof, prove(case("canonical")).pairs[0].proof) == ("unknown", "unknown")


def test_a_command_cannot_shorten_its_own_test(prices, weights):
    name_engine("v04", f"print({weights[-100:].to_csv()!r})")
    assert check(case("all-cash"), prices).pairs[0].failed_checks == ["weights_agree"]


def test_two_commands_that_both_stop_early_fail(prices, weights):
    command = json.dumps([sys.executable, "-c", f"print({weights[:-100].to_csv()!r})"])
    write("parity.toml", f"[engines.v03]\ncommand = {command}\n[engines.v04]\ncommand = {command}\n")
    assert check(case("all-cash"), prices).pairs[0].failed_checks == ["dates_agree"]


def test_two_commands_with_sparse_rows_must_cover_the_range(prices, weights):
    command = json.dumps([sys.executable, "-c", f"print({week_ends(weights[:500]).to_csv()!r})"])
    write("parity.toml", f"[engines.v03]\ncommand = {command}\n[engines.v04]\ncommand = {command}\n")
    assert "the range is not covered" in check(case("all-cash"), prices).pairs[0].error


def test_a_command_is_refused_a_fault_in_a_symbol_that_is_only_held():
    frame = price_frame()
    frame.loc["2023-03-03":, "IEF"] /= 4
    assert check(case("canonical"), frame)
    name_engine("v04", ENGINE)
    assert "IEF moves more than 45%" in check(case("canonical"), frame).pairs[0].error


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("sys.exit(3)", "exited with status 3"),
        ("time.sleep(60)", "timed out after 1 s"),
        ("print('hello')", "has no header"),
    ],
)
def test_a_broken_command_is_an_error_that_shows_its_stderr(prices, script, message):
    name_engine("v03", f"import sys, time; print('the reason', file=sys.stderr); {script}", timeout=1)
    error = check(case("canonical"), prices).pairs[0].error
    assert (message in error, error.endswith("the reason")) == (True, True)


def test_commands_never_come_from_a_pairs_own_files(prices):
    engines = '[engines.v03]\ncommand = ["touch", "ran"]\n'
    write(write_pair("one", case("canonical")) / "parity.toml", engines)
    line = case("daily", engines={"v03": {"command": ["touch", "ran"]}})
    report = check(["one", write_pair("two", case("canonical"), engines), line], prices)
    assert [pair.verdict for pair in report.pairs] == ["pass", "error", "pass"]
    assert not list(Path().rglob("ran"))


def test_bt_against_our_v04(parity):
    run = parity("check", "--config", ROOT / "examples/bt/parity.toml", "--prices", PRICES)
    assert (run.status, "1,391 sessions, 290 rebalances, 2,085 matched cells" in run.out) == (0, True), (
        run.out + run.err
    )


def test_a_live_history_catches_a_typo_that_both_files_share(prices):
    live = check(case("range-ends-midweek"), prices).targets("range-ends-midweek", "v03")
    live.to_csv(write_pair("right", case("canonical")) / "v03_history.csv")
    typo = json.loads(json.dumps(case("canonical")).replace(": 200", ": 100")) | {"v03_history": as_sdk(live)}
    right, wrong = check(["right", typo], prices).pairs
    assert (right.verdict, right.live_history.sessions, wrong.failed_checks) == ("pass", 799, ["history_agrees"])
    assert "v03.json or the prices do not describe the live strategy" in wrong.live_history.summary
    outside = case("canonical", v03_history=[{"date": "2019-01-04", "weights": {}}], to="2020-01-03") | {"from": None}
    assert "history_agrees" in check(outside, prices).pairs[0].failed_checks


@pytest.mark.parametrize(("name", "applied"), [("delay-applied", True), ("delay-dropped", False)])
def test_a_live_history_settles_delay_applied(prices, name, applied):
    live = as_sdk(check(case(name), prices).targets(name, "v03"))
    pair = case(name, v03_history=live)
    pair["v03"]["delay_applied"] = not applied
    assert (
        f'It matches with "delay_applied": {json.dumps(applied)}' in check(pair, prices).pairs[0].live_history.summary
    )
    del pair["v03"]["delay_applied"]
    result = check(pair, prices).pairs[0]
    assert (result.verdict, result.live_history.delay_applied) == ("pass", applied)
    assert "does not settle it" in check(pair | {"v03_history": live[:3]}, prices).pairs[0].error
