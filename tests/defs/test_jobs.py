"""The Launchpad, the jobs and the schedule, alone and among a user's own definitions."""

import gc
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import dagster as dg
import pytest

from parity_pipeline.defs import build_definitions
from parity_pipeline.defs.advice import in_launchpad_terms
from tests.defs.running import REPORT, configure, failure_of, files_in, job, materialize, materialized
from tests.support.build import CASES, PRICES, case, read_report, write, write_pair


def test_the_launchpad_overrides_the_settings():
    configure(CASES / "canonical")
    assert materialize(**{"pairs": str(CASES / "wrong-weight-2e-6"), "from": "2023-01-03", "tolerance": "1e-5"}).success
    (pair,) = read_report()["pairs"]
    assert (pair["name"], pair["compare_from"]) == ("wrong-weight-2e-6", "2023-01-06")


def test_what_was_filled_in_follows_the_file_until_it_is_edited(instance):
    configure(CASES / "canonical", more="tolerance = 1e-5")
    gate, launchpad = job(), job("check_pairs")
    config = launchpad.run_config["resources"]["project"]["config"]
    assert (config["pairs"], config["tolerance"]) == ([str(CASES / "canonical")], 1e-5)
    assert gate.run_config == launchpad.run_config

    configure(CASES / "wrong-weight-2e-6")
    assert not gate.execute_in_process(raise_on_error=False).success
    as_the_ui_sends_it = {"resources": {"project": {"config": config | {"tolerance": "1e-05"}}}}
    run = launchpad.execute_in_process(as_the_ui_sends_it, instance=instance, raise_on_error=False)
    assert failure_of(run).startswith("FAIL: 0 of 1 pair passed")
    assert materialize(**config | {"tolerance": "2e-5"}).success
    assert gate.execute_in_process({"resources": {"project": {"config": {"tolerance": 1e-5}}}}).success


def test_advice_names_the_launchpads_keys():
    write("parity.toml", f'pairs = ["{write_pair("mine", case("daily"))}"]')
    assert "name prices under `prices`, in the Launchpad" in failure_of(materialize())
    assert "--prices" in read_report("parity-report")["pairs"][0]["error"]


@pytest.mark.parametrize(
    ("advice", "shown"),
    [
        ("Change --from or --to or, if not, --closed-days.", "Change `from` or `to` or, if not, `closed_days`."),
        ("Nothing differs with --tolerance 2e-05.", "Nothing differs with `tolerance: 2e-05`."),
        ("--from 2021-03-04 would leave out", "`from: 2021-03-04` would leave out"),
        ("give --changes old --changes new", "give `changes: [old, new]`"),
        ("with --calendar, such as --calendar 24/7", "with `calendar`, such as `calendar: 24/7`"),
        ("--rename BRK.B=BRK-B, or --ignore 'net flow'.", "`rename: BRK.B=BRK-B`, or `ignore: 'net flow'`."),
        ("--rename gives A two names", "`rename` gives A two names"),
        ("the new command (engine --to 2020-01-02) exited; see `parity explain --prices p/q`, a--to, --topic", None),
    ],
)
def test_options_become_keys_except_in_a_command(advice, shown):
    assert in_launchpad_terms(advice) == (shown or advice)


class Warehouse(dg.IOManager):
    def handle_output(self, context, obj):
        raise TypeError("only tables go here")

    def load_input(self, context):
        raise NotImplementedError


def test_the_refresh_hands_its_cluster_to_the_gate_and_nothing_to_a_users_store(instance, monkeypatch):
    refreshed = SimpleNamespace(warnings=[], changes=[], provenance=SimpleNamespace(sha256="0" * 64))
    monkeypatch.setattr("parity_pipeline.tasks.refresh.refresh", lambda *_: refreshed)
    configure(CASES / "canonical")
    config = {"resources": {"cluster": {"config": {"workers": 1, "address": "unused"}}}}
    yours = dg.Definitions(resources={"io_manager": Warehouse()})
    refresh = dg.Definitions.merge(yours, build_definitions()).resolve_job_def("refresh_and_check")
    run = refresh.execute_in_process(config, instance=instance, raise_on_error=False)
    assert "either a number of workers or a cluster's address" in failure_of(run)


@pytest.mark.parametrize(
    ("calendar", "zone", "cron", "ticks"),
    [
        ("XNYS", "America/New_York", "30 17 * * 1-5", {"11-26T17:30-05:00": None, "11-27T17:30-05:00": "11-27"}),
        ("XLON", "Europe/London", "0 18 * * 1-5", {"11-26T18:00+00:00": "11-26", "08-31T18:00+01:00": None}),
        ("24/7", "UTC", "30 1 * * 0-6", {"11-29T01:30+00:00": "11-28"}),
    ],
)
def test_the_schedule_follows_the_calendar(calendar, zone, cron, ticks):
    write("parity.toml", f'calendar = "{calendar}"')
    schedule = build_definitions().resolve_schedule_def("refresh_after_the_close")
    assert (schedule.execution_timezone, schedule.cron_schedule) == (zone, cron)
    assert calendar in schedule.description
    for tick, session in ticks.items():
        context = dg.build_schedule_context(scheduled_execution_time=datetime.fromisoformat(f"2026-{tick}"))
        keys = [request.run_key for request in schedule.evaluate_tick(context).run_requests]
        assert keys == ([f"2026-{session}"] if session else [])


@dg.asset(key_prefix="parity", deps=["features"], required_resource_keys={"project", "cluster"})
def theirs(context):
    return context.resources.project, gc.get_threshold()


def merged():
    yours = dg.Definitions(
        assets=[theirs],
        jobs=[dg.define_asset_job("everything", executor_def=dg.in_process_executor)],
        resources={"project": "their project", "cluster": "their cluster"},
        executor=dg.multiprocess_executor.configured({"start_method": {"forkserver": {"preload_modules": [__name__]}}}),
    )
    return dg.Definitions.merge(yours, build_definitions(executor=None, resource_prefix="parity_"))


def merged_gate():
    return merged().resolve_job_def("parity_gate")


def test_a_users_assets_keep_their_resources_and_their_collector():
    configure(CASES / "canonical")
    dg.Definitions.validate_loadable(merged())
    run = merged().resolve_job_def("everything").execute_in_process()
    assert run.output_for_node("parity__theirs") == ("their project", gc.get_threshold())
    assert len(materialized(run)) == 9


def test_the_gate_runs_on_a_users_multiprocess_executor(parity):
    write("v04.csv", parity("targets", CASES / "wrong-period-150", "--engine", "v04", "--prices", PRICES).out)
    command = '{ command = ["sh", "-c", "echo >> calls; cat v04.csv"] }'
    configure(CASES / "band-weekly", more=f'[pair.replayed]\nold = "v04.csv"\nnew = {command}\nto = 2025-01-02')
    with (
        dg.instance_for_test() as instance,
        dg.execute_job(dg.reconstructable(merged_gate), instance) as run,
    ):
        assert len({event.pid for event in run.get_asset_materialization_events()}) == 7
        assert (run.success, "parity/theirs" in materialized(run)) == (False, False)
        assert instance.fetch_observations(REPORT, limit=1).records
    assert Path("calls").read_text() == "\n"
    parity("check", "--out", "command")
    assert files_in("out") == files_in("command")
