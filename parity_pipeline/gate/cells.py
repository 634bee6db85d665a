"""Comparing weights: once for each two allocations that meet, not once for each date."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.assets import Allocation
from parity_pipeline.days import Days

Holdings: TypeAlias = Iterable[tuple[Allocation, Days]]


class Clash(Struct, frozen=True, gc=False):
    """Dates on which the sides hold these two allocations, which differ in `assets`."""

    old: Allocation
    new: Allocation
    assets: tuple[str, ...]
    days: Days


def differing_assets(old: Allocation, new: Allocation, tolerance: float) -> tuple[str, ...]:
    if old == new:
        return ()
    before, after = dict(old), dict(new)
    assets = sorted(before | after)
    return tuple([asset for asset in assets if not abs(before.get(asset, 0) - after.get(asset, 0)) <= tolerance])


def compare(old: Holdings, new: Holdings, within: Days, tolerance: float) -> tuple[int, list[Clash]]:
    """The number of matched cells, and the rest."""
    matched, clashes = 0, []
    for before, after, shared in _meetings(list(old), list(new), within):
        if before == after:
            matched += len(before) * shared.bit_count()
            continue
        assets = differing_assets(before, after, tolerance)
        matched += (len(dict(before + after)) - len(assets)) * shared.bit_count()
        if assets:
            clashes.append(Clash(before, after, assets, shared))
    return matched, clashes


def clashing_days(clashes: Iterable[Clash]) -> Days:
    found = 0
    for clash in clashes:
        found |= clash.days
    return found


def _meetings(
    old: list[tuple[Allocation, Days]], new: list[tuple[Allocation, Days]], within: Days
) -> Iterator[tuple[Allocation, Allocation, Days]]:
    if len(old) * len(new) <= 256 or within.bit_count() < 2:
        for before, held in old:
            held_within = held & within
            for after, also_held in new:
                if shared := held_within & also_held:
                    yield before, after, shared
        return
    # A recording may have new weights each day; halving the dates keeps that from costing their square.
    early = within & days.before((days.first(within) + days.last(within) + 1) // 2)
    for half in (early, within ^ early):
        yield from _meetings([one for one in old if one[1] & half], [one for one in new if one[1] & half], half)
