"""What each asset shows in the UI."""

import base64
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, TypeAlias

import dagster as dg

from parity_pipeline.defs.tables import Staged
from parity_pipeline.gate.window import Window
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.terms import Feature
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.prices.model import Closes, Prices, RawPrices
from parity_pipeline.report import frames, markdown, wording
from parity_pipeline.report.charts import Charts, standalone
from parity_pipeline.report.pair_result import Checked
from parity_pipeline.report.result import Report

Metadata: TypeAlias = dict[str, Any]

_MOST_ROWS = 50
_MOST_TOLD = 3
_ALLOCATIONS_CAPTION = "Targets: v0.3 is the area, v0.4 the line. Grey is an allowance; a bar on top, an episode."
_ROWS = "dagster/row_count"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> dg.TableMetadataValue:
    records = [
        dg.TableRecord(
            {
                name: cell if isinstance(cell, int | float) else str(cell or "")
                for name, cell in zip(header, row, strict=True)
            }
        )
        for row in islice(rows, _MOST_ROWS)
    ]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in header]))


def of_prices(prices: RawPrices | Prices) -> Metadata:
    manifest, series = prices.manifest, prices.series
    rows = (
        (
            one.symbol,
            len(bars.dates),
            bars.dates.min(),
            bars.dates.max(),
            one.column,
            one.path,
            manifest.hashes[one.path],
        )
        for one in manifest.origins
        if (bars := series.get(one.symbol))
    )
    snapshot = manifest.snapshot
    return {
        _ROWS: sum(len(bars.dates) for bars in series.values()),
        "symbols": len(series),
        "sample_prices": manifest.is_sample,
        "series": table(("symbol", "rows", "first", "last", "column", "file", "sha256"), rows),
        **({"source": snapshot.source, "fetched_at": snapshot.fetched_at} if snapshot else {}),
    }


def of_pairs(pairs: Sequence[Pair | BadPair]) -> Metadata:
    rows = (
        (pair.name, pair.start, pair.end, pair.sha256, "")
        if isinstance(pair, Pair)
        else (pair.name, "", "", "", pair.error)
        for pair in pairs
    )
    bad = sum(isinstance(pair, BadPair) for pair in pairs)
    return {_ROWS: len(pairs), "bad_pairs": bad, "pairs": table(("pair", "from", "to", "sha256", "error"), rows)}


def of_features(features: dict[Feature, Closes]) -> Metadata:
    rows = ((feature, len(values), feature.warmup) for feature, values in features.items())
    return {_ROWS: len(features), "features": table(("feature", "bars", "warm-up bars"), rows)}


def of_targets(targets: Sequence[Staged[Decisions]]) -> Metadata:
    rows = (
        (one.name, one.timeline.first(history.present), one.timeline.last(history.present), len(history.holdings))
        for one in targets
        if (history := one.value) and one.timeline
    )
    sessions = sum(one.value.present.bit_count() for one in targets if one.value)
    return {_ROWS: len(targets), "sessions": sessions, "targets": table(("pair", "first", "last", "allocations"), rows)}


def of_windows(windows: Sequence[Staged[Window]]) -> Metadata:
    header = ("pair", "compare_from", "compare_to", "warmup", "last_bar", "unfinished")
    rows = (
        (
            one.name,
            one.timeline.first(window.days),
            one.timeline.last(window.days),
            *(dates.bit_count() for dates in (window.warmup, window.last_bar, window.unfinished)),
        )
        for one in windows
        if (window := one.value) and one.timeline
    )
    sessions = sum(one.value.days.bit_count() for one in windows if one.value)
    return {_ROWS: len(windows), "sessions": sessions, "windows": table(header, rows)}


def numbers(report: Report) -> Metadata:
    """Dagster plots these across runs."""
    fields = ("sessions", "matched_cells", "mismatched_cells", "waived_cells", "divergent_sessions", "switches")
    totals = {field: sum(getattr(pair, field) for pair in report.pairs) for field in fields}
    return {
        "pairs": len(report.pairs),
        "failed_pairs": report.counts["fail"],
        "errors": report.counts["error"],
        **totals,
    }


def of_report(report: Report) -> Metadata:
    assert report.settings.out
    return {
        "headline": wording.headline(report),
        **numbers(report),
        "report": dg.MetadataValue.path(report.settings.out / "report.html"),
        "summary": dg.MetadataValue.md(markdown.render_markdown(report)),
    }


def explanation(checked: Sequence[Checked], report: Report) -> Metadata:
    """The first pairs in words, and the very first in a table and charts."""
    text = "\n\n".join(markdown.pair_section(one.result) for one in checked[:_MOST_TOLD])
    metadata: Metadata = {"explanation": dg.MetadataValue.md(text)}
    if evidence := checked[0].evidence:
        if len(cells := frames.mismatches(checked[:1])):
            rows = (tuple(row.values()) for row in cells.slice(0, 20).to_pylist())
            metadata["first_differences"] = table(cells.column_names, rows)
        charts = Charts(evidence)
        figures = {
            _ALLOCATIONS_CAPTION: charts.allocations(),
            f"{markdown.code(str(evidence.deciding))}: the right side is dashed.": charts.indicator(report.prices),
        }
        images = [f"{caption}\n\n![chart]({_data_url(svg)})" for caption, svg in figures.items() if svg]
        metadata["chart"] = dg.MetadataValue.md("\n\n".join([markdown.code(checked[0].result.name), *images]))
    return metadata


def _data_url(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(standalone(svg).encode()).decode()
