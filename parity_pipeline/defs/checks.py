"""The checks on `parity_report`: their names, and their results for a report. No setting adds or removes one."""

from collections.abc import Iterator, Sequence

import dagster as dg

from parity_pipeline.compare.result import Checked
from parity_pipeline.defs import findings, metadata
from parity_pipeline.defs.advice import in_launchpad_terms
from parity_pipeline.report import wording
from parity_pipeline.report.result import Result

REPORT = dg.AssetKey("parity_report")

_WARN, _ERROR = dg.AssetCheckSeverity.WARN, dg.AssetCheckSeverity.ERROR
_GATE = {
    "weights_agree": "No target weight in the window differs by more than the tolerance, nor from a live history.",
    "dates_agree": "Both sides have targets, and rebalance, on the same dates.",
    "not_vacuous": "At least one weight above the tolerance was compared and matched.",
    "warmup_shared": "v0.4 starts as soon as every indicator of v0.3 has a value. Skipped for other engines.",
    "tradable": "v0.4 would place every target in its spec. Skipped where no pair has a v0.4 spec.",
}
_BLOCKING = {**_GATE, "all_pairs_checked": "There are pairs, and each could be checked."}
_ADVISORY = {
    "well_exercised": "Decisions reached every branch, over enough rebalances, and every waiver is in use.",
    "proved": "Each passing pair is proved for all prices. Skipped unless `prove` is true.",
}
_WHY_NOT_RUN = {
    "dates_agree": "no pair's sides say enough about their dates",
    "warmup_shared": "no pair is a v0.3 strategy and its port",
    "tradable": "no pair has a v0.4 spec",
}

SPECS = [
    dg.AssetCheckSpec(name, asset=REPORT, description=description, blocking=name in _BLOCKING)
    for name, description in (_BLOCKING | _ADVISORY).items()
]


def results(report: Result) -> list[dg.AssetCheckResult]:
    """A check that no pair ran never passes.

    With no result, Dagster shows it as skipped if the run succeeds, but as failed if the run fails. So in a failed run
    it gets a warning that says why it did not run.
    """
    found = {result.check_name: result for result in _of_those_that_ran(report)}
    missing = [] if report else [spec.name for spec in SPECS if spec.name not in found]
    return [*found.values(), *(not_run(name, report) for name in missing)]


def _of_those_that_ran(report: Result) -> Iterator[dg.AssetCheckResult]:
    judged = [one for one in report.checked if one.evidence]
    for name in _GATE:
        if ran := [one for one in judged if name not in one.result.not_run]:
            yield _of_the_gate(name, ran, report)
    yield _all_pairs_checked(report)
    if judged:
        weak = [one for one in judged if wording.is_weak(one.result) or wording.cautions(one.result)]
        rows = ((one.result.name, caution) for one in weak for caution in wording.cautions(one.result))
        yield _result("well_exercised", weak, judged, _WARN, {"warnings": metadata.table(("pair", "warning"), rows)})
    if tried := [one for one in judged if one.result.proof]:
        doubted = [one for one in tried if one.result.proof != "proved"]
        yield _result("proved", doubted, tried, _WARN, findings.of_proofs(tried, report))


def _of_the_gate(name: str, ran: Sequence[Checked], report: Result) -> dg.AssetCheckResult:
    names = {name, "history_agrees"} if name == "weights_agree" else {name}
    failed = [one for one in ran if not names.isdisjoint(one.result.failed_checks)]
    shown = failed or (ran if name == "weights_agree" else [])
    details = findings.explanation(shown, report) if shown else {}
    return _result(name, failed, ran, _ERROR, details | (findings.numbers(report) if name == "weights_agree" else {}))


def _all_pairs_checked(report: Result) -> dg.AssetCheckResult:
    errors = findings.errors(report)
    return dg.AssetCheckResult(
        check_name="all_pairs_checked",
        passed=not errors,
        description=in_launchpad_terms(errors[0]).splitlines()[0] if errors else None,
        metadata={"errors": report.counts["error"], **({"messages": metadata.text(errors)} if errors else {})},
    )


def not_run(name: str, report: Result) -> dg.AssetCheckResult:
    if not any(one.evidence for one in report.checked):
        why = "no pair could be checked; see all_pairs_checked"
    elif name == "proved":
        why = "no pair passed" if report.settings.prove else "`prove` is not set, in the Launchpad or in parity.toml"
    else:
        why = _WHY_NOT_RUN[name]
    return dg.AssetCheckResult(
        check_name=name, passed=False, severity=_WARN, description=f"Not run: {why}.", metadata={"not_run": why}
    )


def _result(
    name: str,
    failed: Sequence[Checked],
    ran: Sequence[Checked],
    severity: dg.AssetCheckSeverity,
    details: metadata.Metadata,
) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=name,
        passed=not failed,
        severity=severity,
        description=f"Holds for {len(ran) - len(failed):,} of {wording.counted(len(ran), 'pair')}.",
        metadata=details | {"failed_pairs": len(failed)},
    )
