"""The tables of each side's targets, and of both in the window."""

from collections import Counter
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
from parity_pipeline.targets import NO_REMARKS, Remarks, Targets


class _Side(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    """What a side's rows leave unsaid. Each set of dates is the number of a row in the companion `dates`."""

    assets: tuple[str, ...]
    present: int
    stated: int
    rebalances: int | None
    closed_days: int
    is_daily: bool
    unused_rows: int = 0
    ignored_columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class _DateSets:
    """The pairs of a fleet share a few."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[Timeline, Days], int] = {}

    def number(self, timeline: Timeline, sessions: Days) -> int:
        return self._numbers.setdefault((timeline, sessions), len(self._numbers))

    def table(self) -> pa.Table:
        sets = [timeline.dates[days.positions(sessions)] for timeline, sessions in self._numbers]
        ends = np.cumsum([0, *map(len, sets)])
        return pa.table({"dates": pa.LargeListArray.from_arrays(ends, date_column(np.concatenate([NO_DATES, *sets])))})


def store_targets(side: SideRuns) -> Stored:
    """A side may hold something outside the range too. That can move the window, so it is kept in a companion."""
    ran = [(run.pair.name, run.targets) for run in side.runs if isinstance(run, SideRun)]
    inside = [Spanned(name, "", targets, targets.present) for name, targets in ran]
    outside = [Spanned(name, "", own, dates) for name, own in ran if (dates := own.holdings.invested & ~own.present)]
    sets = _DateSets()
    footer = [run.error if isinstance(run, BadPair) else _describe(run.targets, sets) for run in side.runs]
    companions = {"outside": spans_table(outside).drop_columns("side"), "dates": sets.table()}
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
        allocations, holdings = read_spans(rows.get(pair.name), side.assets, timeline)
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


def _describe(targets: Targets, sets: _DateSets) -> _Side:
    timeline, remarks = targets.timeline, targets.remarks
    return _Side(
        assets=targets.allocations.assets,
        present=sets.number(timeline, targets.present),
        stated=sets.number(timeline, targets.stated),
        rebalances=None if targets.rebalances is None else sets.number(timeline, targets.rebalances),
        closed_days=sets.number(timeline, remarks.closed_days),
        is_daily=targets.is_daily,
        unused_rows=remarks.unused_rows,
        ignored_columns=remarks.ignored_columns,
        notes=remarks.notes,
    )
