"""Both sides' weights and what came of each session, packed for the page as stretches in which nothing changes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from operator import and_

import numpy as np
from numpy.typing import NDArray

from parity_pipeline.calendars import Timeline
from parity_pipeline.compare.result import Checked, Evidence
from parity_pipeline.days import Days
from parity_pipeline.report import chart
from parity_pipeline.report.packing import Parcel, batches, parcel
from parity_pipeline.targets import Targets, Weights

_PARCEL_ROWS = 20_000  # of the sides' tables of allocations


def weight_parcels(checked: Sequence[Checked], markets: chart.Markets) -> Iterator[Parcel]:
    evidence = [one.evidence for one in checked]
    rows = [len(one.old.allocations.weights) + len(one.new.allocations.weights) if one else 0 for one in evidence]
    return (_weights(batch, markets) for batch in batches(checked, rows, _PARCEL_ROWS))


def _weights(batch: Sequence[Checked], markets: chart.Markets) -> Parcel:
    timelines: dict[Timeline, int] = {}
    entries: list[object] = []
    tables: list[Weights] = [np.empty(0)]
    drawn: list[Evidence] = []
    ranges: list[Days] = []
    for one in batch:
        if not (evidence := one.evidence) or not (sessions := chart.sessions(evidence)):
            entries.append(None)
            continue
        span, (assets, choice) = chart.span(sessions), chart.assets(evidence)
        old_assets, old_table = _table(evidence.old, assets if choice else None)
        new_assets, new_table = _table(evidence.new, assets if choice else None)
        timeline = timelines.setdefault(markets.of(evidence).timeline, len(timelines))
        old, new = (old_assets, len(old_table)), (new_assets, len(new_table))
        entries.append((timeline, span.start, span.stop, one.result.sides, assets, choice, old, new))
        tables += old_table, new_table
        drawn.append(evidence)
        ranges.append(sessions)
    lengths, old_rows, new_rows, states = _stretches(
        ranges,
        [evidence.old.holdings.digits for evidence in drawn],
        [evidence.new.holdings.digits for evidence in drawn],
        [_digits(chart.sessions_by_state(evidence)) for evidence in drawn],
    )
    # A row is mostly the other side's, and the one before last, so these differences are mostly zeros.
    new_rows ^= old_rows
    old_rows[2:] ^= old_rows[:-2].copy()
    weights = np.concatenate(tables, axis=None, dtype=np.float32).view(np.uint32)
    gaps = [np.diff(timeline.dates.view(np.int64), prepend=0).tolist() for timeline in timelines]
    return parcel(len(batch), {"dayGaps": gaps, "pairs": entries}, [lengths, old_rows, new_rows, states, weights])


def _table(side: Targets, only: tuple[str, ...] | None) -> tuple[tuple[str, ...], Weights]:
    assets, weights = side.allocations.assets, side.allocations.weights
    if only is None:
        return assets, weights
    held = tuple(asset for asset in only if asset in assets)
    return held, weights[:, [assets.index(asset) for asset in held]]


def _digits(by_state: Mapping[int, Days]) -> list[Days]:
    """As `Holdings` keeps its rows: for each binary digit of the state, the sessions on which it is 1."""
    digits = [0] * max(by_state).bit_length()
    for state, sessions in by_state.items():
        for place in range(state.bit_length()):
            digits[place] |= sessions if state >> place & 1 else 0
    return digits


def _stretches(ranges: Sequence[Days], *columns: Sequence[Sequence[Days]]) -> list[NDArray[np.uint32]]:
    """The length of each stretch of each range, then its number in each column, which has each pair's digits."""
    size = max(map(int.bit_length, ranges), default=0) // 8 + 1  # so a session outside the range follows each

    def joined(sets: Sequence[Days]) -> NDArray[np.uint8]:
        return np.frombuffer(b"".join([one.to_bytes(size, "little") for one in sets]), np.uint8)

    in_range = joined(ranges)
    planes = [
        [joined(list(map(and_, digit, ranges))) for digit in zip_longest(*column, fillvalue=0)] for column in columns
    ]
    changes = np.zeros(len(in_range), np.uint8)
    for plane in (in_range, *chain(*planes)):
        changes |= plane ^ (plane << 1 | np.roll(plane, 1) >> 7)
    edges = np.unpackbits(changes, bitorder="little").view(np.bool_).nonzero()[0]
    byte, bit = edges >> 3, (edges & 7).astype(np.uint8)
    is_stretch = (in_range[byte] >> bit & 1).view(np.bool_)
    byte, bit = byte[is_stretch], bit[is_stretch]
    found = [np.diff(edges, append=0)[is_stretch].astype(np.uint32)]
    for digits in planes:
        numbers = np.zeros(len(byte), np.uint32)
        for plane in reversed(digits):
            numbers += numbers + (plane[byte] >> bit & 1)
        found.append(numbers)
    return found
