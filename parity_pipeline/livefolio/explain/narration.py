"""Telling an episode in a few plain lines."""

import math
from functools import cached_property
from typing import get_args

from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.assets import describe_allocation, is_interest_rate
from parity_pipeline.calendars import XNYS
from parity_pipeline.compare.episodes import Run
from parity_pipeline.compare.sides import Sides
from parity_pipeline.days import Days
from parity_pipeline.livefolio.decisions import Step
from parity_pipeline.livefolio.explain.divergence import Divergence, DivergenceFinder, branch_on, path_on
from parity_pipeline.livefolio.explain.edits import remove_feature, set_frequency
from parity_pipeline.livefolio.explain.readings import describe_step
from parity_pipeline.livefolio.fix.edit import Edit, told
from parity_pipeline.livefolio.running import evaluators
from parity_pipeline.livefolio.sides import V03Side, V04Side
from parity_pipeline.livefolio.terms import Comparison
from parity_pipeline.livefolio.v04 import schema as v04


class Account(Struct, frozen=True, gc=False):
    """Why an episode began."""

    lines: list[str]
    edits: list[str] = []  # to the port
    old_comparison: Comparison | None = None  # where each side parted from the other
    new_comparison: Comparison | None = None


class PortNarrator:
    """Tells why a port differs from its v0.3 strategy, from the traces of both engines."""

    def __init__(self, old: V03Side, new: V04Side, sides: Sides, window: Days) -> None:
        self._old_side, self._new_side, self._sides, self._window = old, new, sides, window
        self._strategy, self._spec = old.strategy, new.spec
        self._old, self._new = old.decisions_behind(sides.old, sides), new.decisions_behind(sides.new, sides)
        self._market, self._timeline = sides.market, sides.market.timeline
        self._features = evaluators(sides.market).features

    @cached_property
    def _finder(self) -> DivergenceFinder:
        file, tolerance = self._new_side.file, self._sides.tolerance
        return DivergenceFinder(self._old.trace, self._new.trace, self._spec, file, self._window, tolerance)

    def account(self, run: Run) -> Account:
        if run.cause == "late_start":
            return self._late_start(run.first)
        if run.cause == "schedule":
            return self._schedule(run.first)
        if run.cause == "missing_bar" and (lost := self._lost_day(run.first)):
            return Account([lost, *self._holdings(run.first), "Mend the prices; no edit to the port avoids this."])
        return self._decision(days.last(self._new.rebalances & days.before(run.first + 1)), run)

    def _holdings(self, position: int) -> list[str]:
        old, new = self._sides.old.on(position), self._sides.new.on(position)
        if old == new or not days.has(self._old.present & self._new.present, position):
            return []
        held = f"v0.3 holds {describe_allocation(old)}, and v0.4 holds {describe_allocation(new)}"
        return [f"On {self._timeline[position]} {held}."]

    def _lone_rebalance(self, position: int) -> str:
        lone = days.last((self._old.rebalances ^ self._new.scheduled) & days.before(position + 1))
        does, does_not = ("v0.3", "v0.4") if days.has(self._old.rebalances, lone) else ("v0.4", "v0.3")
        return f"{does} rebalances on {self._timeline[lone]} and {does_not} does not."

    def _decision(self, position: int, run: Run) -> Account:
        divergence, day = self._finder.divergence(position), self._timeline[position]
        old, new = divergence.old, divergence.new
        if old or new:
            lines = [f"At the rebalance on {day} the sides parted here:"]
            lines += [describe_step(old, self._old_side, self._market, position)] if old else []
            lines += [describe_step(new, self._new_side, self._market, position)] if new else []
            lines += [] if new else ["v0.4 did not make this comparison."]
        else:
            lines = [f"At the rebalance on {day} every comparison that both sides made came out alike."]
        for side, trace in ((self._old_side, self._old.trace), (self._new_side, self._new.trace)):
            if branch := branch_on(trace, position):
                taken = describe_allocation(branch.allocation)
                lines.append(f"{side.label} took {taken} ({side.file_name}, {branch.place})")
        compared = old.comparison if old else None, new.comparison if new else None
        if run.cause == "missing_bar":
            return Account([*lines, self._missing_bar(position)], [], *compared)
        if fields := [
            field for step in path_on(self._old.trace, position) for field in step.comparison.calendar_fields
        ]:
            return Account(
                [*lines, f"v0.3 reads the {fields[0]} and v0.4 cannot, so no port comes near."], [], *compared
            )
        remarks, edits = self._same_comparison(divergence, position)
        if divergence.same and not divergence.edits and (others := self._finder.miscopies(position)):
            remarks.append(f"Off this date's path the port differs from v0.3 too: {'; '.join(told(others))}.")
        return Account(lines + remarks, told([*divergence.edits, *edits]), *compared)

    def _same_comparison(self, divergence: Divergence, position: int) -> tuple[list[str], list[str]]:
        """Why one and the same comparison had two results, and the edits that mend it."""
        if not (divergence.same and divergence.old and divergence.new):
            return [], []
        values = evaluators(self._market).v03.values
        if any(math.isnan(values(one)[position]) for one in divergence.old.comparison.features):
            return ["v0.3 reads a signal without a value as false."], []
        if self._spec.frequency != "Daily":
            return [
                "v0.3 moves a band's memory every day, v0.4 only on rebalance dates. No edit mends that; "
                "if it is acceptable, waive the cause band_memory."
            ], []
        if self._missed_visits(divergence.new, position):
            return ["v0.3 moves a band's memory every day, v0.4 only when its walk visits the band."], [
                f"move {divergence.new.place}.cond up, so that every path visits it, as `parity port` does"
            ]
        return [
            "v0.3's memory began before v0.4's first visit, and the value has not left the band since. "
            "Start the range on a date outside the band."
        ], []

    def _missed_visits(self, band: Step, position: int) -> bool:
        visits = 0
        for step in self._new.trace.steps:
            visits |= step.reached if step.comparison == band.comparison else 0
        return bool(self._new.rebalances & days.before(position) & ~visits)

    def _missing_bar(self, position: int) -> str:
        from parity_pipeline.prices.schema import required_sessions  # brings Pandera

        steps = path_on(self._old.trace, position) + path_on(self._new.trace, position)
        read = sorted({feature.symbol for step in steps for feature in step.comparison.features})
        missing = [symbol for symbol in read if not days.has(self._features.bars(symbol), position)]
        day, advice = self._timeline[position], "Mend the prices."
        if all(map(is_interest_rate, missing)) and not len(required_sessions(XNYS, day, day, is_rate=True)):
            advice = "That is a bond holiday, which no edit avoids; if it is acceptable, waive the cause missing_bar."
        has, its = ("have", "their") if missing[1:] else ("has", "its")
        return (
            f"{', '.join(missing)} {has} no bar on {day}: v0.3 reads {its} signals as false, "
            f"and v0.4 uses the bar before. {advice}"
        )

    def _lost_day(self, position: int) -> str | None:
        """Where the fault is a session that v0.3 does not have at all."""
        bounds, so_far = self._old.bounds, days.before(position + 1)
        decided = days.last((self._old.rebalances | self._new.scheduled) & so_far)
        if days.has(bounds.trading_days, position) and not (decided >= 0 and days.has(bounds.moved, decided)):
            return None
        holes = days.positions(self._sides.date_range.sessions & ~bounds.trading_days)
        lost = self._timeline[int(holes[abs(holes - position).argmin()])]
        return f"No symbol of the strategy has a bar on {lost}, so v0.3 has no such day and v0.4 does."

    def _schedule(self, position: int) -> Account:
        strategy, ported = self._strategy, self._spec.frequency
        offset = strategy.offset if strategy.frequency != "Daily" else 0
        own = strategy.frequency + (f" with offset {offset}" if offset else "")
        lines = [
            self._lone_rebalance(position),
            f"v0.3 is {own} ({self._old_side.file_name}, freq) and "
            f"v0.4 is {ported} ({self._new_side.file_name}, rebalance.frequency).",
            *self._holdings(position),
        ]
        expressible = strategy.frequency in get_args(v04.Frequency)
        if offset or not expressible:
            lacks = "offset" if offset else f"{strategy.frequency} frequency"
            lines.append(f"v0.4 has no {lacks}, so no port is exact; if that is acceptable, waive the cause schedule.")
        mend = expressible and strategy.frequency != ported
        return Account(lines, told([set_frequency(ported, strategy.frequency)]) if mend else [])

    def _late_start(self, position: int) -> Account:
        lines = [f"v0.4 skips its rebalance on {self._timeline[position]}, when every indicator of v0.3 has a value."]
        edits: list[Edit] = []
        waiting: list[Comparison] = []
        for index, (name, feature) in enumerate(zip(self._spec.feature_ids, self._spec.features, strict=True)):
            first = self._features.first_value(feature)
            if first is not None and first <= position:
                continue
            until = "never has a value" if first is None else f"has no value until {self._timeline[first]}"
            place = f"{self._new_side.file_name}, features[{index}]"
            lines.append(f'It waits for "{name}", {feature}, which {until} ({place}).')
            users = [step for step in self._new.trace.steps if feature in step.comparison.features]
            waiting += [step.comparison for step in users[:1]]
            edits += self._finder.edits_for(users[0], position) if users else [remove_feature(index)]
        return Account(lines, told(edits), None, waiting[0] if waiting else None)
