"""A run's verdict as Dagster's events."""

from typing import TypeAlias

import dagster as dg

from parity_pipeline.defs import checks, findings, metadata, price_checks
from parity_pipeline.defs.advice import in_launchpad_terms
from parity_pipeline.io.text import printable
from parity_pipeline.report import wording
from parity_pipeline.report.result import Result
from parity_pipeline.report.terminal import plain_text

Event: TypeAlias = dg.MaterializeResult[None] | dg.AssetObservation | dg.AssetCheckResult


def events(report: Result, context: dg.AssetExecutionContext) -> list[Event]:
    """Every verdict is an observation. Only a pass is a materialization too."""
    context.log.info(in_launchpad_terms(plain_text(report)))
    selected = {key.name for key in context.selected_asset_check_keys}
    results = [result for result in checks.results(report) if result.check_name in selected]
    details = findings.of_report(report)
    if report and context.selected_asset_keys:
        passed: Event = dg.MaterializeResult(asset_key=checks.REPORT, metadata=_as_last_pass(details))
        return [passed, _observation(report, details), *results]
    return [_observation(report, details), *results]


def failure(report: Result) -> dg.Failure:
    """The run's log shows only the first lines of a message, so it is short, and what to do comes first."""
    details = findings.of_verdict(report)
    lines = [wording.headline(report), *findings.next_steps(report)[:1]]
    lines += [f"Prices: {details['prices']}"] if "prices" in details else []
    return dg.Failure(printable(in_launchpad_terms("\n".join(lines))), details, allow_retries=False)


def refusal(report: Result, instance: dg.DagsterInstance, run_id: str) -> dg.Failure:
    """For a run that stops before its last step, which then cannot record the verdict or give the checks a reason."""
    link = {"run": dg.MetadataValue.dagster_run(run_id)}
    instance.report_runless_asset_event(_observation(report, findings.of_report(report) | link))
    results = [(checks.REPORT, result) for result in checks.results(report)]
    results += [(key.asset_key, checks.not_run(key.name, report)) for key in _awaited_price_checks(instance, run_id)]
    for asset_key, result in results:
        assert result.check_name
        evaluation = dg.AssetCheckEvaluation(
            asset_key=asset_key,
            check_name=result.check_name,
            passed=result.passed,
            severity=result.severity,
            description=result.description,
            metadata={**result.metadata, **link},
        )
        instance.report_runless_asset_event(evaluation)
    return failure(report)


def _awaited_price_checks(instance: dg.DagsterInstance, run_id: str) -> list[dg.AssetCheckKey]:
    latest = {spec.key: instance.get_latest_asset_check_evaluation_record(spec.key) for spec in price_checks.SPECS}
    return [key for key, one in latest.items() if one and one.run_id == run_id and one.status.name == "PLANNED"]


def _as_last_pass(details: metadata.Metadata) -> metadata.Metadata:
    """The asset's overview shows its latest materialization whatever has failed since, so this must read as history."""
    kept = {name: value for name, value in details.items() if name not in ("headline", "summary")}
    return {
        "last_pass": str(details["headline"]).removeprefix("PASS: "),
        "latest_verdict": "Under Events, with its summary.",
        **kept,
    }


def _observation(report: Result, details: metadata.Metadata) -> dg.AssetObservation:
    return dg.AssetObservation(checks.REPORT, description=wording.headline(report), metadata=details)
