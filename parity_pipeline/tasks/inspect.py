"""Looking at one pair: a side's targets, or both sides' decisions on a date."""

from collections.abc import Collection, Sequence
from datetime import date

from parity_pipeline import days
from parity_pipeline.errors import InputError
from parity_pipeline.gate.cells import differing_assets
from parity_pipeline.gate.stages import Gate
from parity_pipeline.livefolio.explain.readings import describe_decision
from parity_pipeline.livefolio.terms import Side
from parity_pipeline.pairs.pair import BOTH_SIDES, BadPair, Pair, read_pair
from parity_pipeline.pairs.sources import Source, find_sources
from parity_pipeline.report.frames import targets_csv
from parity_pipeline.settings import Settings


def chosen_sources(settings: Settings, name: str | None) -> Sequence[Source]:
    sources = find_sources(settings.pairs)
    if name is None:
        return sources
    found = [source for source in sources if read_pair(source, settings, sides=()).name == name]
    if not found:
        raise InputError(f"none of the {len(sources):,} pairs is named {name!r}")
    return found


def only_pair(sources: Sequence[Source], settings: Settings, sides: Collection[Side] = BOTH_SIDES) -> Pair:
    if len(sources) != 1:
        raise InputError(f"this takes one pair, and there are {len(sources):,}; choose one with --name")
    pair = read_pair(sources[0], settings, sides)
    if isinstance(pair, BadPair):
        raise InputError(pair.error)
    return pair


def targets(gate: Gate, pair: Pair, side: Side) -> str:
    course = gate.admit(pair)
    history = gate.v03_targets(pair, course) if side == "v03" else gate.v04_targets(pair, course)
    return targets_csv(history, course.timeline)


def decisions(gate: Gate, pair: Pair, day: date) -> list[str]:
    course = gate.admit(pair)
    position = days.last(course.in_range & course.timeline.between(date.min, day))
    if position < 0 or day > course.end:
        raise InputError(f"{pair.origin}: {day} is outside the sessions of its range, {course.start} to {course.end}")
    old, new = gate.v03_targets(pair, course), gate.v04_targets(pair, course)
    before, after, session = old.target_on(position), new.target_on(position), course.timeline[position]
    if before is None or after is None:
        verdict = "the sides do not both have a target"
    elif differing := differing_assets(before, after, gate.settings.tolerance):
        verdict = f"the sides differ in {', '.join(differing)}"
    else:
        verdict = "the sides agree"
    when = str(day) if session == day else f"{session}, the last session before {day},"
    is_compared = days.has(gate.window(pair, course, old, new).days, position)
    outside = "" if is_compared else " (an allowance removes this date)"
    sample = ", on SYNTHETIC SAMPLE PRICES" if gate.prices.manifest.is_sample else ""
    return [
        f"{pair.name}: on {when} {verdict}{outside}{sample}.",
        *describe_decision(old, "v03", course, position),
        *describe_decision(new, "v04", course, position),
    ]
