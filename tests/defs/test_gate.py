"""The assets and their checks give the command's verdict."""

import base64
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.defs.running import checks, configure, failed, failure_of, files_in, materialize, materialized, observed
from tests.support.build import (
    CASES,
    CI_COMMAND,
    DATA,
    PRICES,
    ROOT,
    case,
    price_frame,
    read_report,
    write,
    write_fleet,
    write_pair,
)

GATE = {"weights_agree", "dates_agree", "not_vacuous", "warmup_shared", "tradable", "all_pairs_checked"}


def test_a_pass_materializes_every_asset():
    configure(CASES / "canonical")
    run = materialize()
    assert (run.success, failed(run), len(materialized(run))) == (True, {}, 8)
    assert checks(run).keys() == GATE | {"prices_valid", "prices_fresh", "well_exercised"}
    verdict = materialized(run)["parity_report"]
    assert verdict["matched_cells"].value == 2085
    assert verdict["prices"].value.startswith(f"{PRICES}, up to 20")


@pytest.mark.parametrize(
    ("folder", "check"),
    [
        (CASES / "wrong-period-199", "weights_agree"),
        (CASES / "wrong-frequency-constant", "dates_agree"),
        (CASES / "always-cash", "not_vacuous"),
        (CASES / "wrong-unused-feature", "warmup_shared"),
        (DATA / "wrong-passes/outside-universe", "tradable"),
    ],
)
def test_a_breach_fails_the_materialization(instance, folder, check):
    configure(folder)
    run = materialize(instance)
    assert (run.success, failed(run)[check], GATE & failed(run).keys()) == (False, "ERROR", {check})
    assert "parity_report" not in materialized(run)
    assert observed(instance)["headline"].value == "FAIL: 0 of 1 pair passed, 1 failed"
    (pair,) = read_report()["pairs"]
    assert pair["failed_checks"] == [check]
    assert checks(run)[check].metadata["finding"].value == f"{folder.name}: {pair['finding']}"


def test_a_failure_leads_with_its_edit_and_says_why_a_check_did_not_run():
    configure(CASES / "wrong-period-150")
    run = materialize()
    edit = read_report()["pairs"][0]["episodes"][0]["edit"]
    assert edit in failure_of(run).splitlines()[1]
    assert edit in checks(run)["weights_agree"].metadata["edit"].value
    chart = checks(run)["weights_agree"].metadata["chart"].value
    assert b"SMA150(SPY)" in base64.b64decode(chart.partition("base64,")[2].rstrip(")"))
    proved = checks(run)["proved"]
    assert (proved.passed, proved.severity.value) == (False, "WARN")
    assert proved.description.startswith("Not run: `prove` is not set")


@pytest.mark.parametrize("kind", ["fail", "bad pair", "no pairs"])
def test_dagster_and_the_command_write_the_same_reports(parity, kind):
    pairs = {"fail": [case("daily"), case("band-weekly")], "bad pair": [case("daily"), {"name": "x"}]}
    configure(*([write_fleet("fleet.jsonl", pairs[kind])] if kind in pairs else []), more="mismatches = true")
    run, status = materialize(), parity("check", "--out", "command").status
    assert (run.success, "all_pairs_checked" in failed(run), status) == (False, kind != "fail", 2 - (kind == "fail"))
    assert files_in("out") == files_in("command")


def test_proofs_are_counted_and_never_block(parity):
    configure(CASES / "canonical", CASES / "wrong-unreached-branch", DATA / "wrong-passes/band-listed-later")
    run = materialize(prove=True)
    proved = checks(run)["proved"].metadata
    assert (run.success, failed(run)["proved"]) == (True, "WARN")
    assert [proved[kind].value for kind in ("proved", "conditional", "refuted", "unknown")] == [1, 1, 1, 0]
    refuted, conditional = (record.data for record in proved["not_proved"].records)
    assert conditional["why"] == read_report()["pairs"][2]["condition"]
    assert parity("check", CASES / refuted["pair"], "--prices", refuted["counterexample"], "--out", "again").status == 1


def test_warnings_do_not_block():
    price_frame()[:-300].assign(TLT=-1.0).to_csv("prices.csv")
    configure(write_pair("pair", case("wrong-unreached-branch", to=None)), prices="prices.csv")
    run = materialize()
    assert (run.success, failed(run)) == (
        True,
        dict.fromkeys(("prices_valid", "prices_fresh", "well_exercised"), "WARN"),
    )


def test_a_price_fault_shows_its_rows_and_stops_only_its_pairs():
    frame = price_frame()
    frame.loc["2021-03-03", "QQQ"] = None
    frame.to_csv("prices.csv")
    configure(CASES / "canonical", CASES / "three-trend-filters", prices="prices.csv")
    run = materialize()
    assert failed(run) == {"prices_valid": "ERROR", "all_pairs_checked": "ERROR"}
    assert checks(run)["prices_valid"].metadata["failing_rows"].records[0].data["date"] == "2021-03-03"
    assert [pair["verdict"] for pair in read_report()["pairs"]] == ["pass", "error"]


def test_an_empty_price_file_is_not_fresh():
    configure(CASES / "canonical", prices=write("SPY.csv", ""))
    assert failed(materialize()) == {"prices_valid": "ERROR", "prices_fresh": "WARN", "all_pairs_checked": "ERROR"}


def test_a_live_history_that_differs_blocks():
    configure(write_fleet("fleet.jsonl", [case("canonical", v03_history=[{"date": "2021-01-08", "weights": {}}])]))
    assert failed(materialize()) == {"weights_agree": "ERROR"}


def test_the_cluster_resource_gives_the_same_report(parity):
    configure(CASES / "canonical", CASES / "band-weekly", CASES / "offset")
    assert failed(materialize(cluster={"workers": 1})).keys() >= {"weights_agree"}
    parity("check", "--out", "command")
    assert files_in("out") == files_in("command")


def test_the_ci_commands_exit_status(tmp_path):
    def status(command, name):
        config = write(tmp_path / name / "parity.toml", f'pairs = ["{CASES / name}"]\nprices = ["{PRICES}"]')
        environment = os.environ | {"PARITY_CONFIG": str(config), "HOME": str(tmp_path / name)}
        run = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, check=False)
        return run.returncode, read_report(Path(config.parent, "parity-report"))["verdict"]

    with ThreadPoolExecutor() as pool:
        statuses = pool.map(status, [["dg", "launch", "--assets", "*"], CI_COMMAND], ["canonical", "wrong-operator"])
        assert list(statuses) == [(0, "pass"), (1, "fail")]
