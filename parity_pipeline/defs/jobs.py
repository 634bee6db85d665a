"""The jobs. The refresh is a job and not an asset, so that materializing every asset fetches nothing."""

from collections.abc import Mapping, Sequence

import dagster as dg
from pydantic import Field

from parity_pipeline.defs import metadata
from parity_pipeline.defs.advice import in_launchpad_terms
from parity_pipeline.defs.resources import Resources


class RefreshConfig(dg.Config):
    symbols: list[str] = Field([], description="Symbols to add to those that are read or stored.")


def build_launchpad_job(
    assets: Sequence[dg.AssetsDefinition], resources: Resources, config: Mapping[str, object]
) -> dg.JobDefinition:
    """The UI gives a Launchpad tab to a job of ops, and not to a job of assets."""

    @dg.op(required_resource_keys=resources.keys, out=dg.Out(dg.Nothing))
    def run_gate(context: dg.OpExecutionContext) -> None:
        """Materialize every asset, in a run of its own."""
        _run_gate(context, assets, resources)

    @dg.job(description="Run the gate with the settings in the Launchpad tab. Nothing is fetched.", config=dict(config))
    def check_pairs() -> None:
        run_gate()

    return check_pairs


def build_refresh_job(
    assets: Sequence[dg.AssetsDefinition], resources: Resources, config: Mapping[str, object]
) -> dg.JobDefinition:
    @dg.op(required_resource_keys=resources.keys, out=dg.Out(dg.Nothing))
    def refresh_prices(context: dg.OpExecutionContext, config: RefreshConfig) -> None:
        """Replace the snapshot with whole histories from Yahoo."""
        from parity_pipeline.tasks.refresh import refresh  # loads yfinance

        project = resources.project(context)
        with project.checking():
            refreshed = refresh(project.settings, config.symbols)
        for warning in refreshed.warnings:
            context.log.warning(in_launchpad_terms(warning))
        rows = ((one.symbol, one.first, one.last, one.new_sessions, len(one.restated)) for one in refreshed.changes)
        changes = metadata.table(("symbol", "first", "last", "new sessions", "restated returns"), rows)
        context.add_output_metadata({"changes": changes, "sha256": refreshed.provenance.sha256})

    # No value passes between the two, since it would go to the default I/O manager, which may be the user's.
    @dg.op(required_resource_keys=resources.keys, ins={"refreshed": dg.In(dg.Nothing)}, out=dg.Out(dg.Nothing))
    def rerun_gate(context: dg.OpExecutionContext) -> None:
        """Materialize every asset, in a run of its own that reads the new snapshot."""
        _run_gate(context, assets, resources)

    @dg.job(description="Refresh the prices from Yahoo, then run the gate.", config=dict(config))
    def refresh_and_check() -> None:
        rerun_gate(refresh_prices())

    return refresh_and_check


def _run_gate(context: dg.OpExecutionContext, assets: Sequence[dg.AssetsDefinition], resources: Resources) -> None:
    project, cluster = resources.project(context), resources.cluster(context)
    run = dg.materialize(
        assets,
        resources=resources.build(),
        run_config=resources.run_config(project=project.overrides, cluster=cluster.config),
        instance=context.instance,
        raise_on_error=False,
    )
    link = {"run": dg.MetadataValue.dagster_run(run.run_id)}
    if not run.success:
        stated = [event.step_failure_data.user_failure_data for event in run.get_step_failure_events()]
        reason = next((one.description for one in stated if one), "The gate's run failed.")
        raise dg.Failure(reason, link, allow_retries=False)
    (observed,) = run.asset_observations_for_node("parity_report")
    context.add_output_metadata({name: observed.metadata[name] for name in ("headline", "prices", "report")} | link)
