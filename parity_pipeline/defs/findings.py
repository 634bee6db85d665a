"""What the verdict and its checks show in the UI."""

import base64
from collections import Counter
from collections.abc import Sequence

import dagster as dg

from parity_pipeline.compare.result import Checked, PairResult
from parity_pipeline.defs.advice import in_launchpad_terms
from parity_pipeline.defs.metadata import Metadata, first_rows, plain, table
from parity_pipeline.io.text import printable
from parity_pipeline.report import frames, markdown, wording
from parity_pipeline.report.picture import picture
from parity_pipeline.report.result import Result

_MOST_CELLS = 20
_MOST_TOLD = 3
_MOST_FILES = 3


def numbers(report: Result) -> Metadata:
    """Dagster plots these across runs."""
    fields = ("sessions", "matched_cells", "mismatched_cells", "waived_cells", "divergent_sessions", "switches")
    return {
        "pairs": len(report.pairs),
        "failed_pairs": report.counts["fail"],
        "errors": report.counts["error"],
        **{field: sum([getattr(pair, field) for pair in report.pairs]) for field in fields},
    }


def of_verdict(report: Result) -> Metadata:
    out, prices = report.settings.out, _prices_named(report)
    return {
        **({"prices": prices} if prices else {}),
        **({"report": dg.MetadataValue.path(out / "report.html")} if out else {}),
    }


def of_report(report: Result) -> Metadata:
    steps = next_steps(report)
    return {
        "headline": wording.headline(report),
        **({"next_step": plain(steps[0])} if steps else {}),
        **of_verdict(report),
        "summary": dg.MetadataValue.md(in_launchpad_terms(markdown.render_markdown(report))),
        **(numbers(report) if report.pairs else {}),
    }


def of_proofs(tried: Sequence[Checked], report: Result) -> Metadata:
    out, counts = report.settings.out, Counter(one.result.proof for one in tried)
    assert out
    doubted = sorted(
        (one.result for one in tried if one.result.proof != "proved"), key=lambda one: one.proof != "refuted"
    )
    rows = (
        (pair.name, pair.proof, pair.condition or pair.proof_reason, pair.counterexample and out / pair.counterexample)
        for pair in doubted
    )
    totals: Metadata = {kind: counts[kind] for kind in ("proved", "conditional", "refuted", "unknown")}
    return totals | ({"not_proved": table(("pair", "proof", "why", "counterexample"), rows)} if doubted else {})


def explanation(checked: Sequence[Checked], report: Result) -> Metadata:
    """The first pairs in words, and the very first in a table and a picture."""
    first, details = checked[0], Metadata()
    if first.result.verdict == "fail":
        if edit := _edit(first.result):
            details["edit"] = plain(f"{first.result.name}: {edit}")
        details["finding"] = plain(f"{first.result.name}: {first.result.finding}")
        if len(checked) > 1:
            rows = ((one.result.name, one.result.cause, one.result.finding) for one in checked)
            details["findings"] = table(("pair", "cause", "finding"), rows)
    sections = "\n\n".join(markdown.pair_section(one.result) for one in checked[:_MOST_TOLD])
    details["explanation"] = dg.MetadataValue.md(in_launchpad_terms(sections))
    if len(cells := frames.mismatches([first])):
        details["first_differences"] = first_rows(cells, _MOST_CELLS)
    if first.evidence and (svg := picture(first.evidence, report.prices, first.result.sides)):
        details["chart"] = dg.MetadataValue.md(f"{markdown.code(first.result.name)}\n\n![chart]({_data_url(svg)})")
    return details


def errors(report: Result) -> list[str]:
    return [report.error] if report.error else [f"{pair.name}: {pair.error}" for pair in report.pairs if pair.error]


def next_steps(report: Result) -> list[str]:
    """What stopped a pair, then for each failure the edit that mends it or else its finding."""
    failed = [pair for pair in report.pairs if pair.verdict == "fail"]
    return [*errors(report), *(f"{pair.name}: {_edit(pair) or pair.finding}" for pair in failed)]


def _edit(pair: PairResult) -> str | None:
    return pair.episodes[0].edit if pair.episodes else None


def _prices_named(report: Result) -> str:
    sets = report.prices.values()
    if all(one.evidence and not one.evidence.used_prices for one in report.checked):
        return "none were used" if report.checked else ""
    paths = list(dict.fromkeys(path for prices in sets for path in prices.manifest.hashes))
    more = f" and {wording.counted(len(paths) - _MOST_FILES, 'more file')}" if len(paths) > _MOST_FILES else ""
    last = max((prices.last for prices in sets if prices.last), default=None)
    fetched = f", fetched at {report.snapshot.fetched_at}" if report.snapshot else ""
    return printable(f"{', '.join(paths[:_MOST_FILES])}{more}, {f'up to {last}' if last else 'with no bars'}{fetched}")


def _data_url(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
