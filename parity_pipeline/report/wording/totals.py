"""What is said of a whole run."""

from collections import Counter
from collections.abc import Iterator
from operator import attrgetter

from parity_pipeline.compare.result import PairResult
from parity_pipeline.prices.model import Prices
from parity_pipeline.report.result import Result
from parity_pipeline.report.wording.doubts import marks
from parity_pipeline.report.wording.phrases import counted, listed, one_line

_FEW_PAST_LAST_BAR = 5  # sessions: a range that ends this week is no news
_MOST_FILES = 3
_PROOFS = {
    "proved": "proved for all prices",
    "conditional": "proved but for a band's first state",
    "refuted": "refuted on other prices",
    "unknown": "agree on this history only",
}


def headline(report: Result) -> str:
    if not report.pairs:
        return "ERROR: nothing was checked"
    parts = [f"{report.counts['pass']:,} of {counted(len(report.pairs), 'pair')} passed"]
    parts += [f"{report.counts['fail']:,} failed"] if report.counts["fail"] else []
    parts += [f"{report.counts['error']:,} could not be checked"] if report.counts["error"] else []
    parts += _reservations(report.pairs)
    parts += ["on SYNTHETIC SAMPLE PRICES"] if report.is_on_sample else []
    return f"{report.verdict.upper()}: {', '.join(parts)}"


def prices_used(report: Result) -> str | None:
    """The line under the headline. None if no pair needed prices."""
    used = {one.evidence.calendar for one in report.checked if one.evidence and one.evidence.used_prices}
    described = [
        _describe(prices, report)
        for calendar, prices in report.prices.items()
        if prices.series and (calendar in used or (report.counts["error"] and not prices.manifest.is_fallback))
    ]
    return one_line(f"Prices: {'; '.join(dict.fromkeys(described))}") if described else None


def totals(report: Result) -> list[str]:
    """A fleet's pairs by cause, by what else is worth knowing, and by proof."""
    if len(report.pairs) < 2:
        return []
    counts = Counter([mark for pair in report.pairs for mark in marks(pair)])
    proofs = Counter([str(pair.proof) for pair in report.pairs if pair.proof])
    causes = report.causes | {"no cause": counts["no cause"]}
    noted = ("differs today", "waived", "expired waiver", "unused waiver", "weak pass")
    groups = {
        "Causes": [f"{cause} {count:,}" for cause, count in causes.items() if count],
        "Pairs to note": [f"{mark} {counts[mark]:,}" for mark in noted if counts[mark]],
        "Passing pairs": [f"{proofs[kind]:,} {words}" for kind, words in _PROOFS.items() if proofs],
    }
    return [f"{title}: {', '.join(parts)}" for title, parts in groups.items() if parts]


def _describe(prices: Prices, report: Result) -> str:
    manifest = prices.manifest
    files = listed([report.file_names[path] for path in manifest.hashes], _MOST_FILES)
    source = "the synthetic sample" if manifest.is_fallback else files or "as given"
    parts = [counted(len(prices.series), "symbol"), f"{prices.first} to {prices.last}"]
    parts += [f"{report.settings.closes} closes"] if manifest.has_other_closes else []
    parts += [f"fetched {manifest.snapshot.fetched_at}"] if manifest.snapshot else []
    return f"{source} ({', '.join(parts)})"


def _reservations(pairs: list[PairResult]) -> Iterator[str]:
    """What a reader of the headline alone must know."""
    if refuted := sum([pair.proof == "refuted" for pair in pairs]):
        yield f"{refuted:,} refuted on other prices"
    for field, noun, fate in (
        ("waived_cells", "cell", "waived"),
        ("waived_dates", "rebalance date", "waived"),
        ("clipped_sessions", "one-sided session", "left out as warm-up"),
        ("skipped_sessions", "session", "missing from both sides"),
        ("unused_rows", "row", "never in effect"),
    ):
        if total := sum(map(attrgetter(field), pairs)):
            yield f"{counted(total, noun)} {fate}"
    past_last_bar = (pair.removed.last_bar for pair in pairs if pair.compare_to)
    if short := [sessions for sessions in past_last_bar if sessions > _FEW_PAST_LAST_BAR]:
        which = "the range" if len(pairs) == 1 else f"the range of {counted(len(short), 'pair')}"
        yield f"prices end {'up to ' if len(set(short)) > 1 else ''}{max(short):,} sessions short of {which}"
