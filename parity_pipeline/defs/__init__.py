"""Dagster's assets, checks, jobs, schedule and resources. Nothing else imports Dagster."""

import dagster as dg

from parity_pipeline.calendars import XNYS
from parity_pipeline.defs import launchpad
from parity_pipeline.defs.assets import build_assets
from parity_pipeline.defs.jobs import build_launchpad_job, build_refresh_job
from parity_pipeline.defs.resources import Resources
from parity_pipeline.defs.schedule import build_schedule
from parity_pipeline.errors import InputError
from parity_pipeline.pairs.terms import calendar_of
from parity_pipeline.settings import load_settings


def build_definitions(executor: dg.ExecutorDefinition | None = None, *, resource_prefix: str = "") -> dg.Definitions:
    """The gate's assets, checks, jobs, schedule and resources, to load as they are or to merge into your own.

    Args:
        executor: Leave it out to merge with definitions that have one; Dagster allows only one.
        resource_prefix: Goes before the resource keys `project`, `cluster` and `tables`, if you use those already.

    Returns:
        The definitions. Bad settings do not stop them from loading; they fail each run, with their message.
    """
    resources = Resources(resource_prefix)
    try:
        settings = load_settings()
        calendar, config = calendar_of(settings.calendar), resources.run_config(project=launchpad.filled_in(settings))
    except InputError:
        calendar, config = XNYS, {}
    assets = build_assets(resources)
    gate = dg.define_asset_job(
        "parity_gate",
        selection=assets,
        config=config,
        description="Run the gate on the stored prices. To change its settings first, launch check_pairs.",
    )
    refresh = build_refresh_job(assets, resources, config)
    return dg.Definitions(
        assets=assets,
        jobs=[gate, build_launchpad_job(assets, resources, config), refresh],
        schedules=[build_schedule(refresh, calendar)],
        resources=resources.build(),
        executor=executor,
    )
