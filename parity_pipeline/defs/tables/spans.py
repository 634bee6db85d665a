"""Targets as `pair, from, to, asset, weight`: a row for each asset, for as long as an allocation holds.

A fleet has millions of rows, so no step here is taken for each row, and few for each pair.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeVar

import numpy as np
import pyarrow as pa
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline.calendars import Timeline
from parity_pipeline.days import Days
from parity_pipeline.defs.tables.columns import NO_DATES, date_column, dates_of, numbered, repeated, text_column
from parity_pipeline.targets import NOTHING, Allocations, Holdings, Targets

Shared = TypeVar("Shared", Timeline, Allocations)
Positions = NDArray[np.intp]

_SIDES_AT_ONCE = 2048
_CASH = -1  # in place of an asset's number


class Spanned(Struct, frozen=True, gc=False):
    pair: str
    side: str
    targets: Targets
    sessions: Days  # those to list


def spans_table(sides: Sequence[Spanned]) -> pa.Table:
    """It has a column `side` too. A span in all cash has one row, with no asset and a weight of 0."""
    starts = range(0, max(len(sides), 1), _SIDES_AT_ONCE)
    return pa.concat_tables(_spans(sides[start : start + _SIDES_AT_ONCE]) for start in starts)


def read_spans(table: pa.Table | None, known: Allocations, timeline: Timeline) -> tuple[Allocations, Holdings]:
    """One side's rows; outside them it holds nothing. The `known` allocations keep their places, held or not."""
    assets, rows = known.assets, np.full(len(timeline), NOTHING)
    if table is None:
        return known, Holdings.of_rows(rows)
    starts, first_rows, span_of_row = np.unique(dates_of(table["from"]), return_index=True, return_inverse=True)
    columns = {None: len(assets)} | {asset: column for column, asset in enumerate(assets)}
    weights = np.zeros((len(starts), len(assets) + 1))
    weights[span_of_row, [columns[asset] for asset in table["asset"].to_pylist()]] = table["weight"].to_numpy()
    allocations, numbers = Allocations.distinct(assets, np.vstack([known.weights, weights[:, :-1]]))
    row_of_span = numbers[len(known) :]
    latest = starts.searchsorted(timeline.dates, "right") - 1
    is_spanned = (latest >= 0) & (timeline.dates <= dates_of(table["to"])[first_rows][latest])
    return allocations, Holdings.of_rows(np.where(is_spanned, row_of_span[latest], rows))


def _spans(sides: Sequence[Spanned]) -> pa.Table:
    targets = [side.targets for side in sides]
    width = max((len(one.timeline) for one in targets), default=0)
    continued = [side.sessions & side.sessions << 1 & ~side.targets.holdings.switches for side in sides]
    owners, firsts = _members([side.sessions ^ on for side, on in zip(sides, continued, strict=True)], width)
    _, lasts = _members([side.sessions ^ on >> 1 for side, on in zip(sides, continued, strict=True)], width)

    timelines, timeline_starts = _pooled([one.timeline for one in targets])
    dates = np.concatenate([NO_DATES, *(timeline.dates for timeline in timelines)])
    tables, table_starts = _pooled([one.allocations for one in targets])
    assets, allocation_of_cell, asset_of_cell, weight_of_cell = _cells(tables)

    allocation = table_starts[owners] + _rows_held([one.holdings for one in targets], owners, firsts, width)
    cell_counts = np.bincount(allocation_of_cell)
    counts = cell_counts[allocation]
    span = np.arange(len(counts)).repeat(counts)
    cell = np.arange(len(span)) + (cell_counts.cumsum()[allocation] - counts.cumsum())[span]
    rows_of_side, asset = np.bincount(owners[span], minlength=len(sides)), asset_of_cell[cell]
    return pa.table(
        {
            "pair": repeated([side.pair for side in sides], rows_of_side),
            "side": repeated([side.side for side in sides], rows_of_side),
            "from": date_column(dates[timeline_starts[owners] + firsts][span]),
            "to": date_column(dates[timeline_starts[owners] + lasts][span]),
            "asset": text_column(assets, asset, is_null=asset == _CASH),
            "weight": weight_of_cell[cell],
        }
    )


def _flags(sets: Sequence[Days], width: int) -> NDArray[np.bool_]:
    """A row for each set, and a column for each position."""
    size = width // 8 + 1
    packed = np.frombuffer(b"".join([one.to_bytes(size, "little") for one in sets]), np.uint8)
    return np.unpackbits(packed, bitorder="little").view(np.bool_).reshape(len(sets), size * 8)


def _members(sets: Sequence[Days], width: int) -> tuple[Positions, Positions]:
    """For each member of each set: the set's index, and the member's position."""
    flags = _flags(sets, width)
    return np.divmod(np.flatnonzero(flags), flags.shape[1])


def _rows_held(holdings: Sequence[Holdings], owners: Positions, positions: Positions, width: int) -> Positions:
    """`holdings[owner].row_on(position)`, for each owner and position."""
    rows = np.zeros(len(owners), np.intp)
    for place, digits in enumerate(zip_longest(*(one.digits for one in holdings), fillvalue=0)):
        rows += _flags(digits, width)[owners, positions] * (1 << place)
    return rows


def _pooled(values: Sequence[Shared]) -> tuple[list[Shared], Positions]:
    """The distinct values, and where each of `values` starts once those are laid end to end."""
    starts: dict[Shared, int] = {}
    total = 0
    for value in dict.fromkeys(values):
        starts[value], total = total, total + len(value)
    return list(starts), np.array([starts[value] for value in values], np.intp)


def _cells(tables: Sequence[Allocations]) -> tuple[list[str], Positions, Positions, NDArray[np.float64]]:
    """The assets; then, by allocation, each cell's allocation, asset and weight. All cash is one cell."""
    numbers = numbered(asset for table in tables for asset in table.assets)
    column_assets = np.array([numbers[asset] for table in tables for asset in table.assets], np.intp)
    heights = np.array([len(table) for table in tables], np.intp)
    widths = np.array([len(table.assets) for table in tables], np.intp)
    weights = np.concatenate([np.empty(0), *(table.weights.ravel() for table in tables)])
    cells, ends = weights.nonzero()[0], (heights * widths).cumsum()
    table = ends.searchsorted(cells, "right")
    row, column = np.divmod(cells - (ends - heights * widths)[table], widths[table])
    allocation = (heights.cumsum() - heights)[table] + row
    asset = column_assets[(widths.cumsum() - widths)[table] + column]
    in_cash = np.setdiff1d(np.arange(heights.sum()), allocation)
    places = allocation.searchsorted(in_cash)
    return (
        list(numbers),
        np.insert(allocation, places, in_cash),
        np.insert(asset, places, _CASH),
        np.insert(weights[cells], places, 0.0),
    )
