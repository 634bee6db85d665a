"""Symbols with the same closes. On those, a port that reads the wrong symbol would pass."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from parity_pipeline.prices.model import Bars, Fault, Origin
from parity_pipeline.settings import Accepted

# Counted in distinct closes, so that short or constant stretches, which can agree by chance, are no evidence.
LEAST_IN_OVERLAP = 10  # where all the shared dates agree
LEAST_IN_RUN = 40  # where only a run of them does
_MOST_NAMED = 6


def same_closes_faults(series: dict[str, Bars], origins: dict[str, Origin], accept: Accepted) -> list[Fault]:
    """A fault for each symbol in each group of copies."""
    groups: dict[str, set[str]] = {}
    for one, other in _suspects(series):
        is_accepted = any({one, other} <= listed for listed in accept.same_closes)
        if not is_accepted and _are_copies(series[one], series[other]):
            merged = groups.get(one, {one}) | groups.get(other, {other})
            groups |= dict.fromkeys(merged, merged)
    faults = []
    for symbol, group in groups.items():
        symbols = tuple(sorted(group))
        named = [f"{one} ({origins[one].path})" for one in symbols[:_MOST_NAMED]]
        named += [f"{len(symbols) - _MOST_NAMED:,} more"] if len(symbols) > _MOST_NAMED else []
        detail = (
            f"{', '.join(named[:-1])} and {named[-1]} have the same closes, so reading the wrong one would not show"
        )
        faults.append(Fault("same_closes", symbol, origins[symbol].path, detail=detail, group=symbols))
    return faults


def _suspects(series: dict[str, Bars]) -> Iterator[tuple[str, str]]:
    """Pairs that make the same change on the same date several times. One sort finds them, with no pairwise search."""
    if len(series) < 2:
        return
    symbols, changes = list(series), [_changes(bars) for bars in series.values()]
    in_order = np.concatenate(changes)
    in_order.sort()
    shared = np.unique(in_order[1:][in_order[1:] == in_order[:-1]])
    if len(shared) < LEAST_IN_OVERLAP // 2:
        return
    first_owner = np.full(len(shared), -1)
    for number, own in enumerate(changes):
        places = shared.searchsorted(own).clip(max=len(shared) - 1)
        places = places[shared[places] == own]
        owners = first_owner[places]
        for earlier in np.flatnonzero(np.bincount(owners[owners >= 0]) >= LEAST_IN_OVERLAP // 2):
            yield symbols[earlier], symbols[number]
        first_owner[places[owners < 0]] = number


def _changes(bars: Bars) -> NDArray[np.uint64]:
    """A hash of the date, the close and the close before, for each bar on which the close changes."""
    bits = _rounded(bars).view(np.uint32)
    keys = bars.dates[1:].view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    keys += (bits[:-1].astype(np.uint64) << np.uint64(32)) | bits[1:]
    return np.asarray(keys[bits[1:] != bits[:-1]])


def _are_copies(one: Bars, other: Bars) -> bool:
    _, own_rows, other_rows = np.intersect1d(one.dates, other.dates, assume_unique=True, return_indices=True)
    closes = _rounded(one)[own_rows]
    differing = np.flatnonzero(closes != _rounded(other)[other_rows])
    if not len(differing):
        return len(np.unique(closes)) >= LEAST_IN_OVERLAP
    starts, ends = np.append(0, differing + 1), np.append(differing, len(closes))
    is_long = ends - starts >= LEAST_IN_RUN
    runs = (closes[start:end] for start, end in zip(starts[is_long], ends[is_long], strict=True))
    return any(len(np.unique(run)) >= LEAST_IN_RUN for run in runs)


def _rounded(bars: Bars) -> NDArray[np.float32]:
    """To single precision, which a copy may have passed through."""
    with np.errstate(over="ignore"):
        return bars.closes.astype(np.float32)
