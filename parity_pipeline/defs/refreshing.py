"""The scheduled refresh. It is a job and not an asset, so that materializing every asset fetches nothing."""

import dagster as dg

from parity_pipeline.calendars import XNYS
from parity_pipeline.defs import metadata
from parity_pipeline.defs.assets import build_assets
from parity_pipeline.defs.project import Project, failing
from parity_pipeline.defs.resources import RESOURCES
from parity_pipeline.settings import Settings


@dg.op(config_schema={"symbols": dg.Field([str], default_value=[], description="Symbols to add.")})
def refresh_prices(context: dg.OpExecutionContext, project: dg.ResourceParam[Project]) -> dg.Output[str]:
    """Replace the snapshot with whole histories from Yahoo."""
    from parity_pipeline.tasks.refresh import refresh  # loads yfinance

    with failing(Settings()):
        refreshed = refresh(project.settings, context.op_config["symbols"])
    for warning in refreshed.warnings:
        context.log.warning(warning)
    rows = ((one.symbol, one.first, one.last, one.new_sessions, len(one.restated)) for one in refreshed.changes)
    changes = metadata.table(("symbol", "first", "last", "new sessions", "restated returns"), rows)
    return dg.Output(refreshed.provenance.sha256, metadata={"changes": changes, "sha256": refreshed.provenance.sha256})


@dg.op
def rerun_gate(context: dg.OpExecutionContext, project: dg.ResourceParam[Project], snapshot: str) -> None:
    """Materialize every asset, in a run of its own that reads the new snapshot."""
    run = dg.materialize(
        build_assets(prove=project.settings.prove),
        resources=RESOURCES,
        run_config={"resources": {"project": {"config": project.overrides}}},
        instance=context.instance,
        tags={"snapshot": snapshot[:12]},
        raise_on_error=False,
    )
    link = {"run": dg.MetadataValue.dagster_run(run.run_id)}
    if not run.success:
        raise dg.Failure("The prices were refreshed, and the gate does not pass on them.", link)
    context.add_output_metadata(link)


@dg.job(description="Refresh the prices from Yahoo, then run the gate.")
def refresh_and_check() -> None:
    rerun_gate(refresh_prices())


@dg.schedule(job=refresh_and_check, cron_schedule="30 17 * * 1-5", execution_timezone=XNYS.zone)
def refresh_after_the_close(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """At 17:30 in New York, on XNYS sessions."""
    day = context.scheduled_execution_time.date()
    if not len(XNYS.sessions(day, day)):
        return dg.SkipReason(f"XNYS is closed on {day}.")
    return dg.RunRequest(run_key=str(day))
