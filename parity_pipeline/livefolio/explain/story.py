"""Telling an episode in a few plain lines."""

import math
from functools import cached_property
from typing import TypeAlias, get_args

from parity_pipeline import days
from parity_pipeline.assets import describe_allocation
from parity_pipeline.calendars import Timeline
from parity_pipeline.gate.checks import Judgement
from parity_pipeline.gate.stages import Course
from parity_pipeline.gate.window import MOST_CLIPPED
from parity_pipeline.livefolio.decisions import Decisions, Step
from parity_pipeline.livefolio.explain.episodes import Episode, Run
from parity_pipeline.livefolio.explain.parting import Parting, Tracer, branch_on, path_on
from parity_pipeline.livefolio.explain.readings import describe_step
from parity_pipeline.livefolio.terms import Comparison
from parity_pipeline.livefolio.v04 import schema as v04
from parity_pipeline.pairs.pair import Pair

_Told: TypeAlias = tuple[list[str], list[str]]  # lines, and edits to v04.json


class Narrator:
    """Tells what two histories show, which is all that there is to tell of recordings."""

    def __init__(
        self, old: Decisions, new: Decisions, judgement: Judgement, timeline: Timeline, names: tuple[str, str]
    ) -> None:
        self._old, self._new, self._judgement = old, new, judgement
        self._timeline, self._names = timeline, names
        self.deciding: Comparison | None = None  # the first comparison on which the sides were found to part

    def tell(self, run: Run) -> Episode:
        lines, edits = self._clipping(run) if days.has(self._judgement.window.clipped, run.first) else self._why(run)
        edit = f"In v04.json, {'; '.join(edits)}." if edits else None
        start, end = self._timeline[run.first], self._timeline[run.last]
        return Episode(start, end, run.last - run.first + 1, run.cause, tuple(lines), edit)

    def _why(self, run: Run) -> _Told:
        day, (old, new) = self._timeline[run.first], self._names
        if run.cause == "late_start":
            return [f"{new} skips its rebalance on {day}, although every indicator of {old} has a value."], []
        if run.cause == "schedule":
            return [self._lone_rebalance(run.first), *self._holdings(run.first)], []
        if run.cause == "missing_bar" and not days.has(self._old.present & self._new.present, run.first):
            return [f"{new if days.has(self._old.present, run.first) else old} has no target on {day}."], []
        return [*self._holdings(run.first), "A recording keeps no trace, so the reason cannot be narrowed further."], []

    def _holdings(self, position: int) -> list[str]:
        old, new = self._old.target_on(position), self._new.target_on(position)
        if old is None or new is None or old == new:
            return []
        held = [f"{name} holds {describe_allocation(one)}" for name, one in zip(self._names, (old, new), strict=True)]
        return [f"On {self._timeline[position]} {held[0]}, and {held[1]}."]

    def _lone_rebalance(self, position: int) -> str:
        old, new = self._old.rebalances or 0, self._new.scheduled or self._new.rebalances or 0
        lone = days.last((old ^ new) & days.before(position + 1))
        does, does_not = self._names if days.has(old, lone) else self._names[::-1]
        return f"{does} rebalances on {self._timeline[lone]} and {does_not} does not."

    def _clipping(self, run: Run) -> _Told:
        window = self._judgement.window
        alone = self._names[0 if days.has(self._old.present, run.first) else 1]
        share = window.clipped.bit_count() / (window.days | window.clipped).bit_count()
        shared = f"--from {self._timeline.first(window.days)} --to {self._timeline.last(window.days)}"
        advice = f"If that is intended, give the range: {shared}" if window.days else "The two share no date."
        return [
            f"Only {alone} has targets from {self._timeline[run.first]} to {self._timeline[run.last]}.",
            f"That leaves {share:.0%} of the dates uncompared, and the limit is {MOST_CLIPPED:.0%}. {advice}",
        ], []


class TraceNarrator(Narrator):
    """Tells why, from the traces of our own two engines."""

    def __init__(
        self, pair: Pair, course: Course, old: Decisions, new: Decisions, judgement: Judgement, tolerance: float
    ) -> None:
        super().__init__(old, new, judgement, course.timeline, ("v0.3", "v0.4"))
        assert old.trace and new.trace and pair.strategy and pair.spec
        self._strategy, self._spec, self._file = pair.strategy, pair.spec, pair.v04
        self._old_trace, self._new_trace = old.trace, new.trace
        self._course, self._tolerance = course, tolerance

    @cached_property
    def _tracer(self) -> Tracer:
        judged = self._judgement.window.days
        return Tracer(self._old_trace, self._new_trace, self._spec, self._file, judged, self._tolerance)

    def _why(self, run: Run) -> _Told:
        if run.cause == "late_start":
            return self._late_start(run.first)
        if run.cause == "schedule":
            return self._schedule(run.first)
        decided = days.last((self._new.rebalances or 0) & days.before(run.first + 1))
        if run.cause == "missing_bar" and (lost := self._lost_day(run.first)):
            return [lost, *self._holdings(run.first), "Mend the prices; no edit to the port avoids this."], []
        return self._decision(decided, run)

    def _decision(self, position: int, run: Run) -> _Told:
        parting, day = self._tracer.parting(position), self._timeline[position]
        steps = [step for step in (parting.old, parting.new) if step]
        self.deciding = self.deciding or next((step.comparison for step in steps), None)
        if steps:
            lines = [f"At the rebalance on {day} the sides parted here:"]
            lines += [describe_step(parting.old, "v03", self._course, position)] if parting.old else []
            lines += [describe_step(parting.new, "v04", self._course, position)] if parting.new else []
            lines += [] if parting.new else ["v0.4 did not make this comparison."]
        else:
            lines = [f"At the rebalance on {day} every comparison that both sides made came out alike."]
        for version, side, trace in (("v0.3", "v03", self._old_trace), ("v0.4", "v04", self._new_trace)):
            if branch := branch_on(trace, position):
                lines.append(f"{version} took {describe_allocation(branch.allocation)} ({side}.json, {branch.place})")
        if run.cause == "missing_bar":
            return [*lines, self._missing_bar(position)], []
        remark, edits = self._same_comparison(parting, position)
        if parting.same and not parting.edits and (others := self._tracer.miscopies(position)):
            remark.append(f"Off this date's path the port differs from v0.3 too: {'; '.join(others)}.")
        return lines + remark, parting.edits + edits

    def _same_comparison(self, parting: Parting, position: int) -> _Told:
        """Why one and the same comparison had two results."""
        if not (parting.same and parting.old and parting.new):
            return [], []
        if any(math.isnan(self._course.v03.values(one)[position]) for one in parting.old.comparison.features):
            return ["v0.3 reads a signal without a value as false."], []
        if self._spec.frequency != "Daily":
            return [
                "v0.3 moves a band's memory every day, v0.4 only on rebalance dates. No edit mends that; "
                "if it is acceptable, waive the cause band_memory."
            ], []
        if self._missed_visits(parting.new, position):
            return ["v0.3 moves a band's memory every day, v0.4 only when its walk visits the band."], [
                f"move {parting.new.place}.cond up, so that every path visits it, as `parity port` does"
            ]
        return [
            "v0.3's memory began before v0.4's first visit, and the value has not left the band since. "
            "Start the range on a date outside the band."
        ], []

    def _missed_visits(self, band: Step, position: int) -> bool:
        visits = 0
        for step in self._new_trace.steps:
            visits |= step.reached if step.comparison == band.comparison else 0
        return bool((self._new.rebalances or 0) & days.before(position) & ~visits)

    def _missing_bar(self, position: int) -> str:
        steps = path_on(self._old_trace, position) + path_on(self._new_trace, position)
        read = sorted({feature.symbol for step in steps for feature in step.comparison.features})
        missing = [symbol for symbol in read if not days.has(self._course.market.bars(symbol), position)]
        return (
            f"{', '.join(missing)} has no bar on {self._timeline[position]}: v0.3 reads its signals as false, "
            "and v0.4 uses the bar before. Mend the prices."
        )

    def _lost_day(self, position: int) -> str | None:
        """Where the fault is a session that v0.3 does not have at all."""
        assert self._old.bounds
        bounds, so_far = self._old.bounds, days.before(position + 1)
        decided = days.last(((self._old.rebalances or 0) | (self._new.scheduled or 0)) & so_far)
        if days.has(bounds.trading_days, position) and not (decided >= 0 and days.has(bounds.moved, decided)):
            return None
        holes = days.positions(self._course.in_range & ~bounds.trading_days)
        lost = self._timeline[int(holes[abs(holes - position).argmin()])]
        return f"No symbol of the strategy has a bar on {lost}, so v0.3 has no such day and v0.4 does."

    def _schedule(self, position: int) -> _Told:
        strategy, ported = self._strategy, self._spec.frequency
        offset = strategy.offset if strategy.frequency != "Daily" else 0
        own = strategy.frequency + (f" with offset {offset}" if offset else "")
        lines = [
            self._lone_rebalance(position),
            f"v0.3 is {own} (v03.json, freq) and v0.4 is {ported} (v04.json, rebalance.frequency).",
            *self._holdings(position),
        ]
        expressible = strategy.frequency in get_args(v04.Frequency)
        if offset or not expressible:
            lacks = "offset" if offset else f"{strategy.frequency} frequency"
            lines.append(f"v0.4 has no {lacks}, so no port is exact; if that is acceptable, waive the cause schedule.")
        mend = expressible and strategy.frequency != ported
        return lines, [f'set rebalance.frequency to "{strategy.frequency}" (it is "{ported}")'] if mend else []

    def _late_start(self, position: int) -> _Told:
        lines = [f"v0.4 skips its rebalance on {self._timeline[position]}, when every indicator of v0.3 has a value."]
        edits: list[str] = []
        for index, (name, feature) in enumerate(zip(self._spec.feature_ids, self._spec.features, strict=True)):
            first = self._course.market.first_value(feature)
            if first is not None and first <= position:
                continue
            until = "never has a value" if first is None else f"has no value until {self._timeline[first]}"
            lines.append(f'It waits for "{name}", {feature}, which {until} (v04.json, features[{index}]).')
            users = [step for step in self._new_trace.steps if feature in step.comparison.features]
            edits += (
                self._tracer.edits_for(users[0], position)
                if users
                else [f"remove features[{index}], which no rule uses"]
            )
        return lines, list(dict.fromkeys(edits))
