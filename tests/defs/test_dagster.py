"""Real runs, asserted on their event logs."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest
from playwright.sync_api import expect

from parity_pipeline.defs import build_definitions
from tests.support.build import (
    CASES,
    CI_COMMAND,
    PRICES,
    ROOT,
    case,
    price_frame,
    read_report,
    write,
    write_fleet,
    write_pair,
)
from tests.support.serving import parity_ui

GATE = {"weights_agree", "dates_agree", "not_vacuous", "warmup_shared", "all_pairs_checked"}


@pytest.fixture
def instance(tmp_path_factory):
    with dg.instance_for_test(temp_dir=str(tmp_path_factory.mktemp("home"))) as instance:
        yield instance


def configure(*pairs, prices=PRICES, more=""):
    write(
        "parity.toml",
        f'pairs = {json.dumps([str(pair) for pair in pairs])}\nprices = ["{prices}"]\nout = "out"\n{more}',
    )


def materialize(instance=None, select=None, cluster=None, **overrides):
    return (
        build_definitions()
        .resolve_job_def("parity_gate")
        .execute_in_process(
            {"resources": {"project": {"config": overrides}, "cluster": {"config": cluster or {}}}},
            instance=instance,
            raise_on_error=False,
            asset_selection=select and [dg.AssetKey(name) for name in select],
        )
    )


def checks(run):
    return {evaluation.check_name: evaluation for evaluation in run.get_asset_check_evaluations()}


def failed(run):
    return {name: one.severity.value for name, one in checks(run).items() if not one.passed}


def materialized(run):
    return {event.asset_key.to_user_string() for event in run.get_asset_materialization_events()}


def test_a_pass_materializes_every_asset_with_its_table():
    configure(CASES / "canonical")
    run = materialize()
    assert (run.success, failed(run), len(materialized(run))) == (True, {}, 8)
    assert checks(run).keys() == GATE | {"prices_valid", "prices_fresh", "well_exercised"}
    assert run.asset_materializations_for_node("parity_report")[0].metadata["matched_cells"].value == 2085


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("wrong-period-199", "weights_agree"),
        ("wrong-frequency-constant", "dates_agree"),
        ("always-cash", "not_vacuous"),
        ("wrong-unused-feature", "warmup_shared"),
    ],
)
def test_a_breach_fails_the_materialization(name, check):
    configure(CASES / name)
    run = materialize()
    assert (run.success, failed(run)[check], checks(run).keys() >= GATE, GATE & failed(run).keys()) == (
        False,
        "ERROR",
        True,
        {check},
    )
    assert "parity_report" not in materialized(run)
    assert read_report()["pairs"][0]["failed_checks"] == [check]
    assert name in checks(run)[check].metadata["explanation"].value


@pytest.mark.parametrize("kind", ["pass", "fail", "bad pair", "no pairs"])
def test_dagster_and_the_command_write_the_same_reports(parity, kind):
    pairs = {
        "pass": [case("canonical")],
        "fail": [case("daily"), case("band-weekly")],
        "bad pair": [case("daily"), {"name": "x"}],
    }
    configure(*([write_fleet("fleet.jsonl", pairs[kind])] if kind in pairs else []))
    run, status = materialize(), parity("check", "--out", "command").status
    assert (run.success, "all_pairs_checked" in failed(run)) == (status == 0, status == 2)
    assert status == {"pass": 0, "fail": 1}.get(kind, 2)
    for path in Path("command").iterdir():
        assert path.read_bytes() == Path("out", path.name).read_bytes(), path.name


def test_the_launchpad_overrides_the_settings():
    configure(CASES / "canonical")
    overrides = {"pairs": [str(CASES / "wrong-weight-2e-6")], "from": "2023-01-03", "tolerance": 1e-5}
    assert materialize(**overrides).success
    assert (read_report()["pairs"][0]["name"], read_report()["pairs"][0]["compare_from"]) == (
        "wrong-weight-2e-6",
        "2023-01-06",
    )


def test_warnings_do_not_block():
    price_frame()[:-300].assign(TLT=-1.0).to_csv("prices.csv")
    configure(write_pair("pair", case("wrong-unreached-branch", to=None)), prices="prices.csv", more="prove = true")
    run = materialize()
    assert (run.success, failed(run)) == (
        True,
        dict.fromkeys(("prices_valid", "prices_fresh", "well_exercised", "proved"), "WARN"),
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


def test_a_check_that_did_not_run_has_no_result(parity):
    write("v04.csv", parity("targets", CASES / "canonical", "--engine", "v04", "--prices", PRICES).out)
    configure(CASES / "canonical", more='[engines.v04]\ncommand = ["cat", "v04.csv"]')
    run = materialize()
    assert (run.success, GATE - checks(run).keys()) == (True, {"warmup_shared"})


def test_a_live_history_that_differs_blocks():
    configure(write_fleet("fleet.jsonl", [case("canonical", v03_history=[{"date": "2021-01-08", "weights": {}}])]))
    assert failed(materialize()) == {"weights_agree": "ERROR"}


def test_each_asset_can_run_alone_from_the_stored_tables(instance):
    waiver = {"reason": "known", "from": "2021-01-01", "to": "2021-06-01", "expires": "2099-01-01"}
    lines = [case(folder.name) for folder in sorted(CASES.iterdir())]
    configure(
        write_fleet(
            "fleet.jsonl", [{"name": "bad"}, *lines, case("band-weekly", waivers=[waiver]) | {"name": "waived"}]
        )
    )
    materialize(instance)
    whole = Path("out/report.json").read_bytes()
    for name in ("price_tables", "features", "v03_targets", "v04_targets", "clipped_targets"):
        run = materialize(instance, [name])
        assert run.success
    assert "weights_agree" in failed(materialize(instance, ["parity_report"]))
    assert Path("out/report.json").read_bytes() == whole
    table = pd.read_parquet(run.asset_materializations_for_node("clipped_targets")[0].metadata["path"].value)
    assert str(table.set_index("pair").loc["canonical", "compare_from"]) == "2020-10-16"


@pytest.mark.parametrize("change", ["pair", "prices", "settings"])
def test_stale_tables_never_pass(instance, change):
    price_frame().to_csv("prices.csv")
    configure(write_pair("pair", case("canonical")), prices="prices.csv")
    assert materialize(instance).success
    assert materialize(instance, ["parity_report"]).success
    if change == "pair":
        write_pair("pair", case("wrong-operator"))
    elif change == "prices":
        price_frame()[:-1].to_csv("prices.csv")
    run = materialize(instance, ["parity_report"], **({"to": "2024-01-05"} if change == "settings" else {}))
    assert (run.success, read_report()["verdict"]) == (False, "error")
    assert "matches the present files and settings" in read_report()["error"]


def test_overlapping_runs_keep_to_their_own_tables(instance):
    right, wrong = ({"pairs": [str(CASES / name)], "prices": [str(PRICES)]} for name in ("canonical", "wrong-operator"))
    upstream = [
        "raw_fixtures",
        "strategy_pairs",
        "price_tables",
        "features",
        "v03_targets",
        "v04_targets",
        "clipped_targets",
    ]
    assert all(materialize(instance, upstream, **one).success for one in (wrong, right))
    assert [materialize(instance, ["parity_report"], **one).success for one in (wrong, right)] == [False, True]


def test_the_cluster_resource_gives_the_same_report(parity):
    configure(CASES / "canonical", CASES / "band-weekly", CASES / "offset", more="prove = true")
    assert failed(materialize(cluster={"workers": 2})).keys() >= {"weights_agree"}
    parity("check", "--out", "command")
    assert Path("out/report.json").read_bytes() == Path("command/report.json").read_bytes()


@pytest.mark.parametrize("command", [CI_COMMAND, ["dg", "launch", "--assets", "*"]], ids=["dagster", "dg"])
def test_the_ci_commands_exit_status(tmp_path, command):
    def status(name):
        config = write(tmp_path / name / "parity.toml", f'pairs = ["{CASES / name}"]\nprices = ["{PRICES}"]')
        environment = os.environ | {"PARITY_CONFIG": str(config), "HOME": str(tmp_path / name)}
        run = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, check=False)
        return run.returncode, read_report(config.parent / "parity-report")["verdict"]

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(status, ["canonical", "wrong-operator"])) == [(0, "pass"), (1, "fail")]


def test_materializing_from_the_ui(browser, tmp_path):
    configure(CASES / "canonical")
    with parity_ui() as url:
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.set_default_timeout(60_000)
        for name, status in (("canonical", "Success"), ("wrong-period-150", "Failure")):
            configure(CASES / name)
            page.goto(f"{url}/locations/parity_pipeline.definitions/jobs/parity_gate")
            page.get_by_role("button", name="Materialize all").click()
            page.goto(url + page.get_by_role("link", name="View", exact=True).get_attribute("href"))
            expect(page.get_by_text(f"RUN_{status.upper()}")).to_be_visible(timeout=90_000)
            page.goto(f"{url}/assets/parity_report?view=checks&checkDetail=weights_agree")
            expect(page.get_by_text(f"Holds for {int(status == 'Success')} of 1 pair").first).to_be_visible(
                timeout=30_000
            )
            page.screenshot(path=tmp_path / f"{name}.png")
        page.get_by_text("[Show Markdown]").first.click()
        page.wait_for_function("document.querySelector('img[alt=chart]')?.naturalWidth > 0", timeout=10_000)
        page.screenshot(path=tmp_path / "chart.png", animations="disabled")
        assert "enabled: false" in Path(".dagster/dagster.yaml").read_text()
