"""The tables of each side's targets, and of both in the window."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.admission import Admitted
from parity_pipeline.calendars import Timeline
from parity_pipeline.days import Days
from parity_pipeline.defs.tables.columns import NO_DATES, Stored, date_column, dates_of, split_by
from parity_pipeline.defs.tables.spans import Spanned, read_spans, spans_table
from parity_pipeline.defs.values import ClippedPairs, Features, SideRuns
from parity_pipeline.engines.program import ProgramEngine
from parity_pipeline.judgement import Clipped
from parity_pipeline.options import Role
from parity_pipeline.pairs.pair import BadPair
from parity_pipeline.pipeline import SideRun
from parity_pipeline.targets import NO_REMARKS, Allocations, Remarks, Targets


class _Side(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    """What a side's rows leave unsaid. Its allocations and each set of dates are the number of a companion's row."""

    allocations: int
    present: int
    stated: int
    rebalances: int | None
    closed_days: int
    is_daily: bool
    unused_rows: int = 0
    ignored_columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class _Companions:
    """The distinct sets of dates and tables of allocations, numbered as they come. A fleet's pairs share them."""

    def __init__(self) -> None:
        self._dates: dict[tuple[Timeline, Days], int] = {}
        self._allocations: dict[Allocations, int] = {}

    def describe(self, targets: Targets) -> _Side:
        def number(sessions: Days) -> int:
            return self._dates.setdefault((targets.timeline, sessions), len(self._dates))

        remarks = targets.remarks
        return _Side(
            allocations=self._allocations.setdefault(targets.allocations, len(self._allocations)),
            present=number(targets.present),
            stated=number(targets.stated),
            rebalances=None if targets.rebalances is None else number(targets.rebalances),
            closed_days=number(remarks.closed_days),
            is_daily=targets.is_daily,
            unused_rows=remarks.unused_rows,
            ignored_columns=remarks.ignored_columns,
            notes=remarks.notes,
        )

    def tables(self) -> dict[str, pa.Table]:
        sets = [timeline.dates[days.positions(sessions)] for timeline, sessions in self._dates]
        dates = _lists(date_column(np.concatenate([NO_DATES, *sets])), map(len, sets))
        rows = [table.weights.ravel() for table in self._allocations]
        weights = _lists(pa.array(np.concatenate([np.empty(0), *rows])), map(len, rows))
        assets = pa.array([table.assets for table in self._allocations], pa.list_(pa.string()))
        return {"dates": pa.table({"dates": dates}), "allocations": pa.table({"assets": assets, "weights": weights})}


def store_targets(side: SideRuns) -> Stored:
    """A side may hold something outside the range too. That can move the window, so it is kept in a companion."""
    ran = [(run.pair.name, run.targets) for run in side.runs if isinstance(run, SideRun)]
    inside = [Spanned(name, "", targets, targets.present) for name, targets in ran]
    outside = [Spanned(name, "", own, dates) for name, own in ran if (dates := own.holdings.invested & ~own.present)]
    shared = _Companions()
    footer = [run.error if isinstance(run, BadPair) else shared.describe(run.targets) for run in side.runs]
    companions = {"outside": spans_table(outside).drop_columns("side"), **shared.tables()}
    return Stored(spans_table(inside).drop_columns("side"), companions, msgspec.json.encode(footer))


def read_targets(stored: Stored, features: Features, role: Role, *, is_from_this_run: bool) -> SideRuns:
    """A program can depend on any module, file or service. So it is run again, unless this very run stored it."""
    gate, sides = features.gate, msgspec.json.decode(stored.footer, type=list[_Side | str])
    rows = split_by(pa.concat_tables([stored.table, stored.companions["outside"]]), "pair")
    names = Counter(one.pair.name for one in features.admitted if isinstance(one, Admitted))
    sets = stored.companions["dates"]["dates"]

    @cache
    def sessions(timeline: Timeline, number: int) -> Days:
        return timeline.days_of(dates_of(pa.chunked_array([sets[number].values])))

    def read(admitted: Admitted, side: _Side | str) -> SideRun | BadPair:
        pair, timeline = admitted.pair, admitted.market.timeline
        is_program = isinstance(pair.old if role == "old" else pair.new, ProgramEngine)
        if (is_program and not is_from_this_run) or names[pair.name] > 1:  # two pairs of one name share their rows
            return (gate.run_old if role == "old" else gate.run_new)([admitted])[0]
        if isinstance(side, str):
            return BadPair(pair.name, pair.origin, side)
        known = _allocations(stored.companions["allocations"].slice(side.allocations, 1))
        allocations, holdings = read_spans(rows.get(pair.name), known, timeline)
        remarks = Remarks(
            unused_rows=side.unused_rows,
            closed_days=sessions(timeline, side.closed_days),
            ignored_columns=side.ignored_columns,
            notes=side.notes,
        )
        targets = Targets(
            timeline=timeline,
            allocations=allocations,
            holdings=holdings,
            present=sessions(timeline, side.present),
            stated=sessions(timeline, side.stated),
            is_daily=side.is_daily,
            rebalances=None if side.rebalances is None else sessions(timeline, side.rebalances),
            remarks=NO_REMARKS if remarks == NO_REMARKS else remarks,
        )
        return SideRun(admitted, targets)

    given = zip(features.admitted, sides, strict=True)
    return SideRuns(gate, [one if isinstance(one, BadPair) else read(one, side) for one, side in given])


def store_clipped(pairs: ClippedPairs) -> Stored:
    sides = [
        Spanned(one.pair.name, role, targets, one.window.days & targets.present)
        for one in pairs.clipped
        if isinstance(one, Clipped)
        for role, targets in (("old", one.sides.old), ("new", one.sides.new))
    ]
    return Stored(spans_table(sides))


def _lists(values: pa.Array, lengths: Iterable[int]) -> pa.Array:
    return pa.LargeListArray.from_arrays(np.cumsum([0, *lengths]), values)


def _allocations(row: pa.Table) -> Allocations:
    assets, weights = tuple(row["assets"][0].as_py()), row["weights"][0].values.to_numpy()
    return Allocations(assets, weights.reshape(-1, len(assets)) if assets else np.zeros((1, 0)))
