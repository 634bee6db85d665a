"""Dagster's assets, checks, jobs, schedule and resources. Nothing else imports Dagster."""

from contextlib import suppress

import dagster as dg

from parity_pipeline.defs.assets import build_assets
from parity_pipeline.defs.refreshing import refresh_after_the_close, refresh_and_check
from parity_pipeline.defs.resources import RESOURCES
from parity_pipeline.errors import InputError
from parity_pipeline.settings import load_settings


def build_definitions() -> dg.Definitions:
    prove = False
    with suppress(InputError):  # bad settings fail the run, with their message, and not the loading
        prove = load_settings().prove
    return dg.Definitions(
        assets=build_assets(prove=prove),
        jobs=[dg.define_asset_job("parity_gate", description="Run the gate on the stored prices."), refresh_and_check],
        schedules=[refresh_after_the_close],
        resources=RESOURCES,
        # A process for each step would spend ten seconds on imports.
        executor=dg.in_process_executor,
    )
