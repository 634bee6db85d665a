"""What the tables show in the UI, and the forms that all metadata takes."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, TypeAlias

import dagster as dg
import pyarrow as pa

from parity_pipeline.calendars import Calendar
from parity_pipeline.defs.advice import in_launchpad_terms
from parity_pipeline.io.text import printable
from parity_pipeline.judgement import Clipped
from parity_pipeline.pairs.pair import BadPair
from parity_pipeline.prices.model import Prices, RawPrices
from parity_pipeline.report import markdown

Metadata: TypeAlias = dict[str, dg.MetadataValue[Any] | str | float]

_MOST_ROWS = 50
_FIRST_ROWS = 10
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
        "first_rows": first_rows(stored, _FIRST_ROWS),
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


def first_rows(rows: pa.Table, count: int) -> dg.TableMetadataValue:
    return table(rows.column_names, (tuple(row.values()) for row in rows.slice(0, count).to_pylist()))


def _cell(value: object) -> str | float:
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, int | float):
        return value
    return plain(str(value.date() if isinstance(value, datetime) else value))


def plain(words: str) -> str:
    return printable(in_launchpad_terms(words))


def _type_name(kind: pa.DataType) -> str:
    return "date" if pa.types.is_temporal(kind) else "string" if pa.types.is_dictionary(kind) else str(kind)
