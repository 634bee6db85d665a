"""Dagster's assets, checks, jobs, schedule and resources. Nothing else imports Dagster."""

import dagster as dg

from parity_pipeline.defs.assets import ASSETS
from parity_pipeline.defs.refreshing import refresh_after_the_close, refresh_and_check
from parity_pipeline.defs.resources import RESOURCES


def build_definitions() -> dg.Definitions:
    return dg.Definitions(
        assets=ASSETS,
        jobs=[dg.define_asset_job("parity_gate", description="Run the gate on the stored prices."), refresh_and_check],
        schedules=[refresh_after_the_close],
        resources=RESOURCES,
        # A process for each step would spend ten seconds on imports.
        executor=dg.in_process_executor,
    )
