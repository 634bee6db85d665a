"""The cause `weights`: they switch on the same dates, and agree after one of a side's few allocations is replaced."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from parity_pipeline import days
from parity_pipeline.assets import MOST_NAMED, describe_allocation
from parity_pipeline.compare.weights import matches
from parity_pipeline.diagnose.discrepancy import Correction, Discrepancy
from parity_pipeline.diagnose.history import History, Positions
from parity_pipeline.diagnose.phrases import listed, percent
from parity_pipeline.targets import Allocations, Weights

_MOST_ALLOCATIONS = 16
_FEW_ANYWAY = 3  # more than these are few only if they come round again
_FEWEST_SPELLS = 3  # where a side holds both allocations, fewer could be a signal that went the other way


def corrections(found: Discrepancy) -> Iterator[Correction]:
    compared = found.window.compared
    if not found.cells or not _may_have_few_allocations(found):
        return
    if (found.old.moves ^ found.new.moves) & compared & compared << 1:
        return
    # Within a spell neither side changes its target.
    starts = days.positions(found.old.moves & compared | days.run_starts(compared))
    differs = days.to_flags(found.divergent, len(found.timeline))[starts]
    numbers = {side.role: _allocation_numbers(found, side, starts) for side in (found.old, found.new)}
    for side, other in found.both_ways:
        own = numbers[side.role]
        if own is None or not differs.any():
            continue
        is_replaced = own == np.bincount(own[differs]).argmax()
        example = starts[is_replaced & differs][:1]
        wrong, right = side.weights(example, found.assets)[0], other.weights(example, found.assets)[0]
        holds_both = matches(side.weights(starts, found.assets), right, found.tolerance).all(axis=1).any()
        theirs = numbers[other.role]
        is_shared = holds_both or theirs is None or (theirs[~is_replaced] == theirs[is_replaced & differs][0]).any()
        if not is_shared or is_replaced.sum() >= _FEWEST_SPELLS:
            text = _describe(found, side, other, example.item(0))
            yield Correction("weights", text, found, _replacing(found, side, wrong, right))


def _may_have_few_allocations(found: Discrepancy) -> bool:
    """A quick look at the sample alone."""
    return any(
        len(np.unique(side.signature[found.sample].round(5))) <= _MOST_ALLOCATIONS for side, _ in found.both_ways
    )


def _allocation_numbers(found: Discrepancy, side: History, starts: Positions) -> Positions | None:
    """For each spell, which of the side's allocations it holds. None if they are not few."""
    weights = side.weights(starts, side.targets.allocations.assets)
    numbers, count = np.full(len(starts), -1), 0
    while (unnumbered := numbers < 0).any():
        if count == _MOST_ALLOCATIONS:
            return None
        numbers[unnumbered & matches(weights, weights[unnumbered.argmax()], found.tolerance).all(axis=1)] = count
        count += 1
    return numbers if count <= _FEW_ANYWAY or 3 * count <= 2 * len(starts) else None


def _replacing(found: Discrepancy, side: History, wrong: Weights, right: Weights) -> Discrepancy:
    table = side.targets.allocations.over(found.assets)
    is_wrong = matches(table, wrong, found.tolerance).all(axis=1, keepdims=True)
    allocations = Allocations(found.assets, np.where(is_wrong, right, table))
    return found.with_targets(side, replace(side.targets, allocations=allocations))


def _describe(found: Discrepancy, side: History, other: History, position: int) -> str:
    own, theirs = side.targets.on(position), other.targets.on(position)
    wrong, right = describe_allocation(own), describe_allocation(theirs)
    if max(len(own), len(theirs)) > MOST_NAMED:
        assets = [asset for asset, dates in found.cells.items() if days.has(dates, position)]
        wrong, right = (
            "an allocation with " + listed([f"{percent(held.get(asset, 0))} {asset}" for asset in assets])
            for held in (dict(own), dict(theirs))
        )
    return f"They switch on the same dates, but where {side.name} holds {wrong}, {other.name} holds {right}."
