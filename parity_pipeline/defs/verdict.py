"""A run's verdict as Dagster's events."""

from typing import TypeAlias

import dagster as dg

from parity_pipeline.defs import checks, metadata
from parity_pipeline.defs.launchpad import in_launchpad_terms
from parity_pipeline.report import wording
from parity_pipeline.report.result import Result
from parity_pipeline.report.terminal import plain_text

Event: TypeAlias = dg.MaterializeResult[None] | dg.AssetObservation | dg.AssetCheckResult

_MOST_CHARACTERS = 400


def events(report: Result, context: dg.AssetExecutionContext) -> list[Event]:
    """Any verdict but a pass is an observation, so that the asset's page does not go on showing the last pass."""
    context.log.info(in_launchpad_terms(plain_text(report)))
    selected = {key.name for key in context.selected_asset_check_keys}
    results = [result for result in checks.results(report) if result.check_name in selected]
    if report and context.selected_asset_keys:
        return [dg.MaterializeResult(asset_key=checks.REPORT, metadata=metadata.of_report(report)), *results]
    return [_observation(report, metadata.of_report(report)), *results]


def failure(report: Result) -> dg.Failure:
    """The run's log shows only the first lines of a message, so it is short, and what to do comes first."""
    lines = [wording.headline(report), *metadata.next_steps(report)[:1]]
    text = in_launchpad_terms("\n".join(lines))
    text = text if len(text) <= _MOST_CHARACTERS or report.error else text[:_MOST_CHARACTERS] + " …"
    return dg.Failure(text, metadata.of_verdict(report), allow_retries=False)


def refusal(report: Result, instance: dg.DagsterInstance, run_id: str) -> dg.Failure:
    """For a run that stops before its last step, which then cannot record the verdict or give the checks a reason."""
    link = {"run": dg.MetadataValue.dagster_run(run_id)}
    instance.report_runless_asset_event(_observation(report, metadata.of_report(report) | link))
    for result in checks.results(report):
        assert result.check_name
        evaluation = dg.AssetCheckEvaluation(
            asset_key=checks.REPORT,
            check_name=result.check_name,
            passed=result.passed,
            severity=result.severity,
            description=result.description,
            metadata={**result.metadata, **link},
        )
        instance.report_runless_asset_event(evaluation)
    return failure(report)


def _observation(report: Result, details: metadata.Metadata) -> dg.AssetObservation:
    return dg.AssetObservation(checks.REPORT, description=wording.headline(report), metadata=details)
