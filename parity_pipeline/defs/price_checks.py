"""The checks on `price_tables`."""

from collections.abc import Sequence
from datetime import date

import dagster as dg

from parity_pipeline.admission import PriceSets, faults_touching
from parity_pipeline.defs import metadata
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.prices.messages import describe_faults, refusal
from parity_pipeline.prices.model import Prices
from parity_pipeline.settings import Accepted, Settings

STALE_AFTER_SESSIONS = 3

_WARN, _ERROR = dg.AssetCheckSeverity.WARN, dg.AssetCheckSeverity.ERROR
_CHECKS = {
    "prices_valid": "Each symbol has one sound close on each session. A fault stops only the pairs that it can touch.",
    "prices_fresh": f"There are prices, and those that a pair follows are at most {STALE_AFTER_SESSIONS} sessions old.",
}

SPECS = [dg.AssetCheckSpec(name, asset="price_tables", description=about) for name, about in _CHECKS.items()]


def results(prices: PriceSets, pairs: Sequence[Pair | BadPair], settings: Settings) -> list[dg.AssetCheckResult]:
    priced = [pair for pair in pairs if isinstance(pair, Pair) and pair.runs_on_prices]
    return [_validity(prices, priced, settings.accept), _freshness(prices, priced, settings.today)]


def _validity(prices: PriceSets, pairs: list[Pair], accept: Accepted) -> dg.AssetCheckResult:
    faults = dict.fromkeys(fault for own in prices.by_calendar.values() for fault in own.manifest.faults)
    refused = [fault for fault in faults if fault.kind != "dropped"]
    dropped = [fault for fault in faults if fault.kind == "dropped"]
    details: metadata.Metadata = {"faults": len(refused), "dropped_rows": len(dropped)}
    if faults:
        rows = ((fault.symbol, fault.day, fault.kind, fault.detail, fault.path) for fault in refused + dropped)
        details["failing_rows"] = metadata.table(("symbol", "date", "fault", "detail", "file"), rows)
        details["message"] = metadata.text([refusal(refused, accept), *describe_faults(dropped)])
    stops_a_pair = refused and any(_is_touched(pair, prices.by_calendar[pair.calendar]) for pair in pairs)
    severity = _ERROR if stops_a_pair else _WARN
    return dg.AssetCheckResult(check_name="prices_valid", passed=not refused, severity=severity, metadata=details)


def _is_touched(pair: Pair, prices: Prices) -> bool:
    if missing := _symbols_read(pair) - prices.series.keys():
        return not prices.series or not missing.isdisjoint(prices.refusals)
    return not prices.series or bool(faults_touching(pair, prices))


def _freshness(prices: PriceSets, pairs: list[Pair], today: date) -> dg.AssetCheckResult:
    ends = [_ending(own, pairs, today) for own in prices.by_calendar.values() if own.series]
    if not ends:
        return dg.AssetCheckResult(
            check_name="prices_fresh", passed=False, severity=_WARN, description="There are no prices."
        )
    is_stale, behind, last = max(ends)
    return dg.AssetCheckResult(
        check_name="prices_fresh",
        passed=not is_stale,
        severity=_WARN,
        description=f"The prices end {behind:,} sessions ago; refresh them." if is_stale else None,
        metadata={"last_bar": str(last), "sessions_behind": behind},
    )


def _ending(prices: Prices, pairs: list[Pair], today: date) -> tuple[bool, int, date]:
    """Whether they are stale, by how many sessions they are behind, and their last bar."""
    # A fixed range never goes stale, unless a refresh was meant to keep its prices current.
    following = [
        pair for pair in pairs if pair.calendar == prices.calendar and (not pair.end or prices.manifest.snapshot)
    ]
    read = {symbol for pair in following for symbol in _symbols_read(pair) or prices.series} & prices.series.keys()
    assert prices.last
    last = min((prices.series[symbol].dates[-1].item() for symbol in read), default=prices.last)
    behind = max(len(prices.calendar.sessions(last, today)) - 1, 0)
    return bool(following) and behind > STALE_AFTER_SESSIONS and not prices.manifest.is_sample, behind, last


def _symbols_read(pair: Pair) -> set[str]:
    return {*pair.symbols, *pair.old.symbols, *pair.new.symbols}
