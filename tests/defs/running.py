"""Real runs, and what their event logs say."""

import json
from pathlib import Path

import dagster as dg
import pandas as pd

from parity_pipeline.defs import build_definitions
from tests.support.build import PRICES, write

TABLES = [
    *("raw_fixtures", "strategy_pairs", "price_tables", "features"),
    *("v03_targets", "v04_targets", "clipped_targets"),
]
REPORT = dg.AssetKey("parity_report")


def configure(*pairs, prices=PRICES, more=""):
    write("parity.toml", f'pairs = {json.dumps(list(map(str, pairs)))}\nprices = ["{prices}"]\nout = "out"\n{more}')


def job(name="parity_gate"):
    return build_definitions().resolve_job_def(name)


def materialize(instance=None, select=None, cluster=None, **overrides):
    return job().execute_in_process(
        {"resources": {"project": {"config": overrides}, "cluster": {"config": cluster or {}}}},
        instance=instance,
        raise_on_error=False,
        asset_selection=select and [dg.AssetKey(name) for name in select],
    )


def checks(run):
    return {evaluation.check_name: evaluation for evaluation in run.get_asset_check_evaluations()}


def failed(run):
    """The checks that ran and failed, with their severity."""
    ran = {name: one for name, one in checks(run).items() if "not_run" not in one.metadata}
    return {name: one.severity.value for name, one in ran.items() if not one.passed}


def materialized(run):
    events = run.get_asset_materialization_events()
    return {event.asset_key.to_user_string(): event.materialization.metadata for event in events}


def stored(run, name):
    return pd.read_parquet(materialized(run)[name]["path"].value)


def failure_of(run):
    return run.get_step_failure_events()[0].step_failure_data.user_failure_data.description


def observed(instance):
    """The latest observation of `parity_report`."""
    return instance.fetch_observations(REPORT, limit=1).records[0].asset_observation.metadata


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
