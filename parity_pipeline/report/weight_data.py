"""Both sides' weights and what came of each session, packed for the page as stretches in which nothing changes.

Equal targets give equal bytes, however an engine or a stored table laid out its allocations.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from operator import and_
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from parity_pipeline.calendars import Timeline
from parity_pipeline.compare.result import Checked, Evidence
from parity_pipeline.days import Days
from parity_pipeline.report import chart
from parity_pipeline.report.packing import Parcel, batches
from parity_pipeline.report.ranking import has_changed
from parity_pipeline.targets import Allocations, Rows

Digits: TypeAlias = Sequence[Days]  # as `Holdings` has them

_PARCEL_SWITCHES = 50_000


def weight_parcels(checked: Sequence[Checked], markets: chart.Markets) -> Iterator[Parcel]:
    switches = [one.result.switches + _new_switches(one) for one in checked]
    return (_weights(batch, markets) for batch in batches(checked, switches, _PARCEL_SWITCHES))


def _new_switches(checked: Checked) -> int:
    if not (evidence := checked.evidence) or not has_changed(checked.result):
        return 0
    compared = evidence.window.compared
    return (evidence.new.holdings.switches & compared & compared << 1).bit_count()


def _weights(batch: Sequence[Checked], markets: chart.Markets) -> Parcel:
    timelines: dict[Timeline, int] = {}
    entries: list[object] = []
    drawn: list[Evidence] = []
    ranges: list[Days] = []
    old_tables, new_tables = [], []
    for one in batch:
        if not (evidence := one.evidence) or not (sessions := chart.sessions(evidence)):
            entries.append(None)
            continue
        assets, choice = chart.assets(evidence) if chart.has_many_assets(evidence) else ((), "")
        old_tables.append(_narrowed(evidence.old.allocations, assets) if choice else evidence.old.allocations)
        new_tables.append(_narrowed(evidence.new.allocations, assets) if choice else evidence.new.allocations)
        timeline, span = timelines.setdefault(markets.of(evidence).timeline, len(timelines)), chart.span(sessions)
        entries.append((timeline, span.start, span.stop, one.result.sides, choice, assets if choice else None))
        drawn.append(evidence)
        ranges.append(sessions)
    pairs, lengths, old_rows, new_rows, states = _stretches(
        ranges,
        ([one.old.holdings.digits for one in drawn], [one.old.present | one.window.compared for one in drawn]),
        ([one.new.holdings.digits for one in drawn], [one.new.present | one.window.compared for one in drawn]),
        ([_digits(chart.sessions_by_state(one)) for one in drawn], ranges),
    )
    old_rows, old_names, old_cells = _in_order_of_use(old_tables, pairs, old_rows)
    new_rows, new_names, new_cells = _in_order_of_use(new_tables, pairs, new_rows)
    # A pair moves among a few kinds of stretch, in patterns that deflate well as one series.
    shape = [int(column.max(initial=0)) + 1 for column in (states, old_rows, new_rows)]
    kinds, distinct = pd.factorize(np.ravel_multi_index((states, old_rows, new_rows), shape))
    gaps = [np.diff(timeline.dates.view(np.int64), prepend=0).tolist() for timeline in timelines]
    content = {"dayGaps": gaps, "names": [old_names, new_names], "pairs": entries}
    return Parcel(len(batch), content, [lengths, kinds, *np.unravel_index(distinct, shape), *old_cells, *new_cells])


def _narrowed(table: Allocations, assets: tuple[str, ...]) -> Allocations:
    columns = [column for column, asset in enumerate(table.assets) if asset in assets]
    return Allocations(tuple(table.assets[column] for column in columns), table.weights[:, columns])


def _digits(by_state: Mapping[int, Days]) -> Digits:
    digits = [0] * max(by_state).bit_length()
    for state, sessions in by_state.items():
        for place in range(state.bit_length()):
            digits[place] |= sessions if state >> place & 1 else 0
    return digits


def _stretches(ranges: Sequence[Days], *columns: tuple[Sequence[Digits], Sequence[Days]]) -> list[Rows]:
    """For each stretch of each range: which range it is of, its length, and its number in each column.

    A column has the digits for each range, and the sessions on which they count.
    """
    size = max(map(int.bit_length, ranges), default=0) // 8 + 1  # so a session outside the range follows each

    def joined(sets: Iterable[Days]) -> NDArray[np.uint8]:
        return np.frombuffer(b"".join([one.to_bytes(size, "little") for one in sets]), np.uint8)

    in_range = joined(ranges)
    planes = [
        [joined(map(and_, digit, counted)) for digit in zip_longest(*digits, fillvalue=0)]
        for digits, counted in columns
    ]
    changes = np.zeros(len(in_range), np.uint8)
    for plane in (in_range, *chain(*planes)):
        changes |= plane ^ (plane + plane | np.roll(plane, 1) >> 7)
    edges = np.unpackbits(changes, bitorder="little").view(np.bool_).nonzero()[0]
    byte, bit = edges >> 3, np.uint8(1) << (edges & 7).astype(np.uint8)
    is_stretch = in_range.take(byte) & bit != 0
    byte, bit = byte[is_stretch], bit[is_stretch]
    found: list[Rows] = [byte // size, np.diff(edges, append=0)[is_stretch]]
    for digits in planes:
        numbers = np.zeros(len(byte), np.min_scalar_type(1 << len(digits)))
        for plane in reversed(digits):
            numbers += numbers + (plane.take(byte) & bit != 0)
        found.append(numbers)
    return found


def _in_order_of_use(tables: Sequence[Allocations], pairs: Rows, rows: Rows) -> tuple[Rows, list[str], list[Any]]:
    """Number each pair's rows as they are first held, and leave out the others.

    Returns the stretches' new rows, the assets' names, and the rows in that order: how many assets each holds,
    then each of those assets' place among the names, then each one's weight in single precision.
    """
    heights, widths = (np.array([table.weights.shape[axis] for table in tables], np.intp) for axis in (0, 1))
    rows = (heights.cumsum() - heights)[pairs] + rows  # among all the tables' rows
    first_use = np.full(heights.sum(), len(rows))
    np.minimum.at(first_use, rows, np.arange(len(rows)))
    order = first_use.argsort(kind="stable")[: np.count_nonzero(first_use < len(rows))]
    table_of = np.arange(len(tables)).repeat(heights)[order]
    renumbered = np.zeros(len(first_use), np.uint32)
    renumbered[order] = np.arange(len(order)) - table_of.searchsorted(table_of)

    row_widths = widths.repeat(heights)
    row_of = np.arange(len(order)).repeat(row_widths[order])  # for each cell of the rows that are held
    column_of = np.arange(len(row_of)) - row_of.searchsorted(row_of)
    every_weight = np.concatenate([np.empty(0), *(table.weights for table in tables)], axis=None)
    weights = every_weight[(row_widths.cumsum() - row_widths)[order][row_of] + column_of]
    is_held = weights != 0
    every_name = np.array([asset for table in tables for asset in table.assets], object)
    places, names = pd.factorize(every_name)
    held, used = pd.factorize(places[(widths.cumsum() - widths)[table_of][row_of] + column_of][is_held])
    counts = np.bincount(row_of[is_held], minlength=len(order))
    cells = [counts, held, weights[is_held].astype(np.float32).view(np.uint32)]
    return renumbered[rows], names[used].tolist(), cells
