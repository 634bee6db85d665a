"""The asset checks: their names, and their results for a report or for some prices."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date

import dagster as dg

from parity_pipeline.calendars import XNYS
from parity_pipeline.defs import metadata
from parity_pipeline.errors import InputError
from parity_pipeline.gate.stages import Gate
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.prices.messages import describe_faults, refusal
from parity_pipeline.prices.model import Prices
from parity_pipeline.report import markdown, wording
from parity_pipeline.report.pair_result import Checked
from parity_pipeline.report.result import Report

STALE_AFTER_SESSIONS = 3

_WARN, _ERROR = dg.AssetCheckSeverity.WARN, dg.AssetCheckSeverity.ERROR
_GATE = {
    "weights_agree": "No target weight in the window differs by more than the tolerance, nor from a live history.",
    "dates_agree": "Both sides have targets, and rebalance, on the same dates.",
    "not_vacuous": "At least one weight was compared and matched.",
    "warmup_shared": "v0.4 starts as soon as every indicator of v0.3 has a value.",
}
_BLOCKING = {**_GATE, "all_pairs_checked": "There are pairs, and each could be checked."}
_ADVISORY = {
    "well_exercised": "Decisions reached every branch, over enough rebalances, and every waiver is in use.",
    "proved": "Each passing pair is proved for all prices.",
}
_OF_PRICES = {
    "prices_valid": "Each symbol has one sound close on each XNYS session. A fault stops only the pairs it can touch.",
    "prices_fresh": f"Prices that a pair follows are at most {STALE_AFTER_SESSIONS} sessions old.",
}

PRICE_CHECKS = [dg.AssetCheckSpec(name, asset="price_tables", description=about) for name, about in _OF_PRICES.items()]


def report_specs(*, prove: bool) -> list[dg.AssetCheckSpec]:
    """The UI marks a check without a result as failed when its run fails, so `proved` exists only if asked for."""
    return [
        dg.AssetCheckSpec(name, asset="parity_report", description=description, blocking=name in _BLOCKING)
        for name, description in (_BLOCKING | _ADVISORY).items()
        if prove or name != "proved"
    ]


def report_checks(report: Report) -> Iterator[dg.AssetCheckResult]:
    """A check that no pair ran has no result, so that it never shows as passed."""
    judged = [one for one in report.checked if one.evidence]
    for name in _GATE:
        ran = [one for one in judged if name not in one.result.not_run]
        names = {name, "history_agrees"} if name == "weights_agree" else {name}
        failed = [one for one in ran if not names.isdisjoint(one.result.failed_checks)]
        if ran:
            shown = failed or (ran if name == "weights_agree" else [])
            details = metadata.explanation(shown, report) if shown else {}
            counts = metadata.numbers(report) if name == "weights_agree" else {}
            yield _result(name, failed, ran, _ERROR, counts | details)
    errors = [report.error] if report.error else [f"{one.name}: {one.error}" for one in report.pairs if one.error]
    yield dg.AssetCheckResult(
        check_name="all_pairs_checked",
        passed=not errors,
        metadata={"errors": report.counts["error"], **({"messages": _text(errors)} if errors else {})},
    )
    if judged:
        weak = [one for one in judged if wording.is_weak(one.result) or wording.cautions(one.result)]
        rows = ((one.result.name, caution) for one in weak for caution in wording.cautions(one.result))
        yield _result("well_exercised", weak, judged, _WARN, {"warnings": metadata.table(("pair", "warning"), rows)})
    if tried := [one for one in judged if one.result.proof]:
        doubted = [one for one in tried if one.result.proof != "proved"]
        rows = ((one.result.name, one.result.proof_reason or "") for one in doubted)
        yield _result(
            "proved", doubted, tried, _WARN, {"agree_on_this_history_only": metadata.table(("pair", "why"), rows)}
        )


def price_checks(gate: Gate, pairs: list[Pair | BadPair]) -> list[dg.AssetCheckResult]:
    readable = [pair for pair in pairs if isinstance(pair, Pair)]
    return [_validity(gate, readable), _freshness(gate.prices, readable, gate.settings.today)]


def _validity(gate: Gate, pairs: list[Pair]) -> dg.AssetCheckResult:
    prices, refused = gate.prices, gate.prices.refused
    dropped = [fault for fault in prices.manifest.faults if fault.kind == "dropped"]
    details: metadata.Metadata = {"faults": len(refused), "dropped_rows": len(dropped)}
    if prices.manifest.faults:
        rows = ((fault.symbol, fault.day, fault.kind, fault.detail, fault.path) for fault in refused + dropped)
        details["failing_rows"] = metadata.table(("symbol", "date", "fault", "detail", "file"), rows)
        details["message"] = _text([refusal(refused, gate.settings.accept), *describe_faults(dropped)])
    severity = _ERROR if refused and any(_is_touched(gate, pair) for pair in pairs) else _WARN
    return dg.AssetCheckResult(check_name="prices_valid", passed=not refused, severity=severity, metadata=details)


def _freshness(prices: Prices, pairs: list[Pair], today: date) -> dg.AssetCheckResult:
    # A fixed range never goes stale, unless a refresh was meant to keep its prices current.
    following = [pair for pair in pairs if pair.end is None or prices.manifest.snapshot]
    read = {feature.symbol for pair in following for feature in pair.features} & prices.series.keys()
    last = min((prices.series[symbol].dates[-1].item() for symbol in read), default=prices.last)
    behind = max(len(XNYS.sessions(last, today)) - 1, 0) if last and last <= today else 0
    is_stale = bool(following) and behind > STALE_AFTER_SESSIONS and not prices.manifest.is_sample
    return dg.AssetCheckResult(
        check_name="prices_fresh",
        passed=not is_stale,
        severity=_WARN,
        description=f"The prices end {behind:,} sessions ago; refresh them." if is_stale else None,
        metadata={"last_bar": str(last), "sessions_behind": behind},
    )


def _is_touched(gate: Gate, pair: Pair) -> bool:
    if not gate.prices.series:
        return True
    with suppress(InputError):
        return bool(gate.faults_touching(pair, gate.course_between(pair.start, pair.end)))
    return False


def _result(
    name: str, failed: list[Checked], ran: list[Checked], severity: dg.AssetCheckSeverity, details: metadata.Metadata
) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=name,
        passed=not failed,
        severity=severity,
        description=f"Holds for {len(ran) - len(failed):,} of {wording.counted(len(ran), 'pair')}.",
        metadata=details | {"failed_pairs": len(failed)},
    )


def _text(lines: list[str]) -> dg.MarkdownMetadataValue:
    return dg.MetadataValue.md(markdown.code_block(lines[:50]))
