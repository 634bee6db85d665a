"""What the assets and checks show in the UI."""

import base64
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, TypeAlias

import dagster as dg
import pyarrow as pa

from parity_pipeline.calendars import Calendar
from parity_pipeline.compare.result import Checked, PairResult
from parity_pipeline.defs.advice import in_launchpad_terms
from parity_pipeline.io.text import printable
from parity_pipeline.judgement import Clipped
from parity_pipeline.pairs.pair import BadPair
from parity_pipeline.prices.model import Prices, RawPrices
from parity_pipeline.report import frames, markdown, wording
from parity_pipeline.report.picture import picture
from parity_pipeline.report.result import Result

Metadata: TypeAlias = dict[str, dg.MetadataValue[Any] | str | float]

_MOST_ROWS = 50
_FIRST_ROWS = 10
_MOST_TOLD = 3
_MOST_FILES = 3
_COLUMNS = {
    "from": "The first date.",
    "to": "The last date, included.",
    "asset": "Empty where all is in cash.",
    "weight": "The target, as a share of the portfolio.",
    "side": "old or new.",
    "value": "Empty until the indicator has enough bars.",
    "error": "Why the pair cannot be read.",
}


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> dg.TableMetadataValue:
    records = [dg.TableRecord(dict(zip(header, map(_cell, row), strict=True))) for row in islice(rows, _MOST_ROWS)]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in header]))


def text(lines: Sequence[str]) -> dg.MarkdownMetadataValue:
    return dg.MetadataValue.md(markdown.code_block(map(in_launchpad_terms, lines[:_MOST_ROWS])))


def of_table(stored: pa.Table) -> Metadata:
    columns = [dg.TableColumn(one.name, _type_name(one.type), _COLUMNS.get(one.name)) for one in stored.schema]
    return {
        "dagster/row_count": len(stored),
        "dagster/column_schema": dg.MetadataValue.table_schema(dg.TableSchema(columns)),
        "first_rows": _first_rows(stored, _FIRST_ROWS),
    }


def of_prices(by_calendar: Mapping[Calendar, RawPrices | Prices]) -> Metadata:
    sets = by_calendar.values()
    rows = (
        (symbol, len(dates), dates.min(), dates.max(), origin.column, origin.path, prices.manifest.hashes[origin.path])
        for prices in sets
        for origin in prices.manifest.origins
        if (symbol := origin.symbol) in prices.series and len(dates := prices.series[symbol].dates)
    )
    snapshot = next((prices.manifest.snapshot for prices in sets if prices.manifest.snapshot), None)
    return {
        "symbols": len({symbol for prices in sets for symbol in prices.series}),
        "sample_prices": any(prices.manifest.is_sample for prices in sets),
        "series": table(("symbol", "rows", "first", "last", "column", "file", "sha256"), rows),
        **({"source": snapshot.source, "fetched_at": snapshot.fetched_at} if snapshot else {}),
    }


def of_pairs(pairs: Sequence[object]) -> Metadata:
    """Those that are refused by now have no rows of targets, so they are named here."""
    bad = [(pair.name, pair.error) for pair in pairs if isinstance(pair, BadPair)]
    return {"pairs": len(pairs), "bad_pairs": len(bad), **({"errors": table(("pair", "error"), bad)} if bad else {})}


def of_windows(pairs: Sequence[Clipped | BadPair]) -> Metadata:
    clipped = [one for one in pairs if isinstance(one, Clipped)]
    rows = (
        (
            one.pair.name,
            one.sides.market.timeline.first(one.window.days),
            one.sides.market.timeline.last(one.window.days),
            *(dates.bit_count() for dates in (one.window.warmup, one.window.last_bar, one.window.unfinished)),
        )
        for one in clipped
    )
    return of_pairs(pairs) | {
        "sessions": sum(one.window.days.bit_count() for one in clipped),
        "windows": table(("pair", "compare_from", "compare_to", "warmup", "last_bar", "unfinished"), rows),
    }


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
        **({"next_step": _plain(steps[0])} if steps else {}),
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
            details["edit"] = _plain(f"{first.result.name}: {edit}")
        details["finding"] = _plain(f"{first.result.name}: {first.result.finding}")
        if len(checked) > 1:
            rows = ((one.result.name, one.result.cause, one.result.finding) for one in checked)
            details["findings"] = table(("pair", "cause", "finding"), rows)
    sections = "\n\n".join(markdown.pair_section(one.result) for one in checked[:_MOST_TOLD])
    details["explanation"] = dg.MetadataValue.md(in_launchpad_terms(sections))
    if len(cells := frames.mismatches([first])):
        details["first_differences"] = _first_rows(cells, 2 * _FIRST_ROWS)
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


def _first_rows(rows: pa.Table, count: int) -> dg.TableMetadataValue:
    return table(rows.column_names, (tuple(row.values()) for row in rows.slice(0, count).to_pylist()))


def _cell(value: object) -> str | float:
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, int | float):
        return value
    return _plain(str(value.date() if isinstance(value, datetime) else value))


def _plain(words: str) -> str:
    return printable(in_launchpad_terms(words))


def _type_name(kind: pa.DataType) -> str:
    return "date" if pa.types.is_temporal(kind) else "string" if pa.types.is_dictionary(kind) else str(kind)


def _data_url(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
