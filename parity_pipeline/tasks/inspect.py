"""Looking at one pair: a side's targets, or both sides' decisions on a date."""

from collections.abc import Sequence
from datetime import date
from typing import TypeVar

from msgspec.structs import replace

from parity_pipeline import days
from parity_pipeline.assets import MOST_NAMED
from parity_pipeline.compare.weights import differing_assets
from parity_pipeline.errors import InputError
from parity_pipeline.options import Role
from parity_pipeline.pairs.finding import Found, name_of
from parity_pipeline.pairs.livefolio_pairs import PairReader
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.pairs.sources import Source
from parity_pipeline.pipeline import Gate
from parity_pipeline.settings import Settings
from parity_pipeline.targets import Targets

T = TypeVar("T")


def named(found: Sequence[Found], name: str | None) -> Sequence[Found]:
    if name is None:
        return found
    if not (chosen := [one for one in found if name_of(one) == name]):
        raise InputError(f"none of the {len(found):,} pairs is named {name!r}")
    return chosen


def only_pair(found: Sequence[Found], settings: Settings, only: Role | None = None) -> Pair:
    """With `only`, that side stands on both sides."""
    if len(found) != 1:
        raise InputError(f"this takes one pair, and there are {len(found):,}; choose one with --name")
    if isinstance(found[0], Source):
        return _sound([PairReader(settings).read(found[0], only)])
    pair = _sound([found[0]])
    if only is None:
        return pair
    side = pair.old if only == "old" else pair.new
    return replace(pair, old=side, new=side, original_digest=pair.old.digest)


def targets_of(gate: Gate, pair: Pair) -> Targets:
    """Those of its old side."""
    return _sound(gate.run_old(gate.admit([pair]))).targets


def decisions_on(gate: Gate, pair: Pair, day: date) -> list[str]:
    judged = _sound(gate.compare([pair]))
    sides, window = judged.sides, judged.window
    timeline, date_range = sides.market.timeline, sides.date_range
    position = days.last(date_range.sessions & timeline.between(date.min, day))
    if position < 0 or day > date_range.end:
        raise InputError(f"{day} is outside the sessions of {pair.name}, {date_range.start} to {date_range.end}")
    is_compared = days.has(window.compared, position)
    differing = differing_assets(sides.old.on(position), sides.new.on(position), sides.tolerance)
    if not is_compared and not days.has(sides.old.present & sides.new.present, position):
        verdict = "the sides do not both have a target"
    elif differing:
        more = f" and {len(differing) - MOST_NAMED:,} more" if len(differing) > MOST_NAMED else ""
        verdict = f"the sides differ in {', '.join(differing[:MOST_NAMED])}{more}"
    else:
        verdict = "the sides agree"
    session = timeline[position]
    when = str(day) if session == day else f"{session}, the last session before {day},"
    outside = "" if is_compared else " (this date is not compared)"
    sample = ", on SYNTHETIC SAMPLE PRICES" if sides.market.prices.manifest.is_sample else ""
    old, new = pair.conventions.decisions_on(sides, window, position)
    return [f"{pair.name}: on {when} {verdict}{outside}{sample}.", *old, *new]


def _sound(results: Sequence[T | BadPair]) -> T:
    if isinstance(result := results[0], BadPair):
        raise InputError(result.error)
    return result
