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
_FEWEST_SPELLS = 3


def corrections(found: Discrepancy) -> Iterator[Correction]:
    compared = found.window.compared
    if not (found.cells and found.do_both_hold):
        return
    if any(_allocation_numbers(found, side, found.wider_sample) is None for side, _ in found.both_ways):
        return
    if (found.old.moves ^ found.new.moves) & compared & compared << 1:
        return
    # Within a spell neither side changes its target.
    starts = days.positions(found.old.moves & compared | days.run_starts(compared))
    differs = days.to_flags(found.divergent, len(found.timeline))[starts]
    old, new = (_allocation_numbers(found, side, starts) for side in (found.old, found.new))
    if old is None or new is None or not differs.any():
        return
    for (side, other), (own, theirs) in zip(found.both_ways, ((new, old), (old, new)), strict=True):
        count = own.max() + 1
        if count > _FEW_ANYWAY and 3 * count > 2 * len(starts):
            continue
        is_replaced = own == np.bincount(own[differs]).argmax()
        spell = (is_replaced & differs).argmax()
        wrong, right = (one.weights(starts[[spell]], found.assets)[0] for one in (side, other))
        # Where either allocation is also held by both sides at once, a signal may have chosen between them.
        is_also_shared = (is_replaced & ~differs).any() or (theirs[~differs] == theirs[spell]).any()
        # And so it may between other assets, once.
        is_one_pick = is_replaced.sum() == 1 < len(starts) and ((wrong == 0) != (right == 0)).any()
        if is_replaced.sum() >= _FEWEST_SPELLS or not (is_also_shared or is_one_pick):
            text = _describe(found, side, other, starts.item(spell))
            yield Correction("weights", text, found, _replacing(found, side, wrong, right))


def _allocation_numbers(found: Discrepancy, side: History, positions: Positions) -> Positions | None:
    """For each position, which of the side's allocations it holds. None if there are too many."""
    weights = side.weights(positions, side.targets.allocations.assets)
    numbers = np.full(len(positions), -1)
    for number in range(_MOST_ALLOCATIONS):
        example = weights[(numbers < 0).argmax()]
        numbers[(numbers < 0) & matches(weights, example, found.tolerance).all(axis=1)] = number
        if (numbers >= 0).all():
            return numbers
    return None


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
