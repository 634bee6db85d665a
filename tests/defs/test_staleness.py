"""No run leaves, or brings back, a pass that the command would not give."""

from pathlib import Path

import dagster as dg
import pytest

from parity_pipeline.defs import build_definitions
from parity_pipeline.pipeline import Gate
from tests.defs.running import REPORT, TABLES, checks, configure, failure_of, job, materialize, observed
from tests.support.build import CASES, PRICES, case, price_frame, read_report, write, write_pair

WRONG = {"pairs": [str(CASES / "wrong-operator")]}


def leave_a_pass():
    for name in ("report.json", "junit.xml", "report.md", "report.html"):
        write(f"out/{name}", "an earlier pass")


@pytest.mark.parametrize(
    ("config", "settings", "message"),
    [
        ({"tolerance": 5}, "", "tolerance: 5.0 is not from 0"),
        ({"tolerance": "tight"}, "", "tolerance: Expected `float"),
        ({"from": "2020-13-01"}, "", "from: '2020-13-01' is not a date"),
        ({"tolerence": 1e-5}, "", "did you mean `tolerance`?"),
        ({"pairs": 3}, "", "pairs: Expected"),
        ({"calendar": "Mars"}, "", "does not know 'Mars'"),
        ({"config": "absent.toml"}, "", "absent.toml"),
        ({"cluster": {"worker": 2}}, "", "did you mean `workers`?"),
        ({}, "proove = true", "proove"),
    ],
)
def test_refused_config_replaces_the_last_pass(instance, config, settings, message):
    configure(CASES / "canonical", more=settings)
    leave_a_pass()
    run = materialize(instance, **config)
    assert (run.success, read_report()["verdict"]) == (False, "error")
    assert message in read_report()["error"]
    assert message in failure_of(run)
    assert not any("earlier" in path.read_text() for path in Path("out").iterdir())
    assert message in observed(instance)["next_step"].value
    check = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(REPORT, "weights_agree"))
    assert check.evaluation.description.startswith("Not run: no pair could be checked")
    fresh = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(dg.AssetKey(TABLES[2]), "prices_fresh"))
    assert fresh.evaluation.passed if "cluster" in config else fresh.evaluation.description.startswith("Not run")


def test_a_refresh_that_is_refused_replaces_the_last_pass():
    configure(CASES / "canonical", more="proove = true")
    leave_a_pass()
    assert not job("refresh_and_check").execute_in_process(raise_on_error=False).success
    assert "proove" in read_report()["error"]


def test_an_interrupted_run_leaves_no_verdict(monkeypatch):
    def interrupt(*_):
        raise dg.DagsterExecutionInterruptedError

    configure(CASES / "canonical")
    leave_a_pass()
    monkeypatch.setattr(Gate, "run_new", interrupt)
    assert (materialize().success, list(Path("out").iterdir())) == (False, [])


def test_no_click_turns_a_failure_from_the_launchpad_green(instance):
    configure(CASES / "canonical")
    assert materialize(instance).success
    assert not materialize(instance, **WRONG).success
    one_check = dg.define_asset_job("one_check", dg.AssetSelection.checks(dg.AssetCheckKey(REPORT, "weights_agree")))
    check_alone = dg.Definitions.merge(build_definitions(), dg.Definitions(jobs=[one_check])).resolve_job_def(
        "one_check"
    )
    for run in (
        materialize(instance, ["parity_report"]),
        materialize(instance, ["clipped_targets", "parity_report"]),
        check_alone.execute_in_process(instance=instance, raise_on_error=False),
    ):
        assert not run.success
        assert "was made: pairs." in failure_of(run)
    assert not checks(materialize(instance, ["parity_report"], **WRONG))["weights_agree"].passed
    assert len(instance.fetch_materializations(REPORT, limit=9).records) == 1


def test_a_stored_table_is_refused_once_an_input_changes(instance):
    def refusal(**overrides):
        assert not materialize(instance, ["parity_report"], **overrides).success
        return read_report()["error"].partition("was made: ")[2].partition(".")[0]

    price_frame().to_csv("prices.csv")
    configure(write_pair("pair", case("canonical")), prices="prices.csv")
    assert materialize(instance, TABLES).success
    assert materialize(instance, ["parity_report"]).success
    assert refusal(to="2024-01-05", as_of="2030-01-01", closes="raw") == "to, as_of, closes"
    configure("pair", prices="prices.csv", more='[engines.v04]\ncommand = ["true"]')
    assert refusal() == "engines"
    configure("pair", prices="prices.csv", more="[accept]\nSPY = [2021-03-03]")
    write_pair("pair", case("wrong-operator"))
    price_frame()[:-1].to_csv("prices.csv")
    assert refusal() == "pairs, prices, accept"


def test_stored_targets_do_not_outlive_the_code_or_the_recording(instance, parity):
    write("sizes.py", "SHARE = 0.5\n")
    write("live.py", "from sizes import SHARE\n\ndef weights(prices):\n    return prices * 0 + SHARE\n")
    (price_frame()[["SPY"]] * 0 + 0.5).to_csv("old.csv")
    configure(more='[pair.half]\nold = "old.csv"\nnew = "live.py:weights"\nsymbols = ["SPY"]')
    assert materialize(instance).success
    write("sizes.py", "SHARE = 0.6\n")
    assert not checks(materialize(instance, ["parity_report"]))["weights_agree"].passed
    (price_frame()[["SPY"]] * 0 + 0.7).to_csv("old.csv")
    assert "was made: the files of named pairs." in failure_of(materialize(instance, ["parity_report"]))


def test_a_command_is_run_again_for_a_later_run(instance, parity):
    def record(name):
        options = ("--engine", "v04", "--prices", PRICES, "--config", write("plain.toml", ""))
        write("v04.csv", parity("targets", CASES / name, *options).out)

    record("canonical")
    configure(CASES / "canonical", more='[engines.v04]\ncommand = ["cat", "v04.csv"]')
    run = materialize(instance)
    assert (run.success, "warmup_shared" in checks(run)) == (True, False)
    record("wrong-period-150")
    assert not checks(materialize(instance, ["parity_report"]))["weights_agree"].passed


def test_the_checks_do_not_depend_on_the_settings():
    def names(more):
        configure(CASES / "canonical", more=more)
        return {key.name for asset in build_definitions().assets for key in asset.check_keys}

    assert names("prove = true") == names("") == names("proove = true") > {"proved"}
