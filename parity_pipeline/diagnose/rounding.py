"""The cause `rounding`: one side has only so many places, and they agree when the other is cut to that."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from parity_pipeline import days
from parity_pipeline.diagnose.discrepancy import Correction, Discrepancy, Flags
from parity_pipeline.diagnose.history import History
from parity_pipeline.diagnose.phrases import counted
from parity_pipeline.targets import Weights

_MOST_PLACES = 10
_FEWEST_ALLOCATIONS = 6  # a few fixed ones have few places anyway
_FEWEST_WEIGHTS = 5
_LEAST_GAP = 0.2  # of the last place: rounding leaves gaps of all sizes up to half of it
_NOISE = 1e-13


def corrections(found: Discrepancy) -> Iterator[Correction]:
    for side, other in found.both_ways:
        if not _has_many_allocations(found, side):
            continue
        for words, is_cut_from in _cuts(found, side, other):
            explains = is_cut_from if side is found.old else _with_sides_swapped(is_cut_from)
            if after := found.excusing_where(explains):
                yield Correction("rounding", f"{side.subject} has the weights of {other.name}, {words}.", found, after)


def _with_sides_swapped(test: Callable[[Weights, Weights], Flags]) -> Callable[[Weights, Weights], Flags]:
    return lambda old, new: test(new, old)


def _has_many_allocations(found: Discrepancy, side: History) -> bool:
    return len(np.unique(side.targets.holdings.rows[days.positions(found.divergent)])) >= _FEWEST_ALLOCATIONS


def _cuts(
    found: Discrepancy, side: History, other: History
) -> Iterator[tuple[str, Callable[[Weights, Weights], Flags]]]:
    """How `side` may have been cut, each with a test of its weights against the other's."""
    positions = found.wider_sample
    cut, whole = side.weights(positions, found.assets), other.weights(positions, found.assets)
    largest_gap = abs(cut - whole).max()
    for places in range(_MOST_PLACES + 1):
        if _has_places(cut, places).all():
            if largest_gap >= _LEAST_GAP * 10.0**-places and _has_telling_weights(cut, whole, places):
                yield f"rounded to {counted(places, 'place')}", partial(_is_rounded, places=places)
                yield f"cut off after {counted(places, 'place')}", partial(_is_truncated, places=places)
            break
    if _is_single(cut, whole).mean() > 0.5 and _has_single_precision(cut[0]):
        yield "in single precision (about 7 digits)", _is_single


def _has_telling_weights(cut: Weights, whole: Weights, places: int) -> bool:
    """Many weights close to a few round ones are those with an error, such as drift. All or nothing is a decision."""
    few, many = (len(np.unique(weights[weights != 0])) for weights in (cut, whole))
    return few >= _FEWEST_WEIGHTS or (places > 0 and many <= 2 * few)


def _has_places(weights: Weights, places: int) -> Flags:
    return np.asarray(abs(weights - weights.round(places)) <= _NOISE)


def _is_rounded(cut: Weights, whole: Weights, places: int) -> Flags:
    """Halves may go either way."""
    return np.asarray(_has_places(cut, places) & (abs(cut - whole) <= 0.5 * 10.0**-places + _NOISE))


def _is_truncated(cut: Weights, whole: Weights, places: int) -> Flags:
    lost = (whole - cut) * np.sign(whole)
    return np.asarray(_has_places(cut, places) & (whole != 0) & (lost >= 0) & (lost <= 10.0**-places + _NOISE))


def _is_single(cut: Weights, whole: Weights) -> Flags:
    return np.asarray(cut.astype(np.float32) == whole.astype(np.float32))


def _has_single_precision(weights: Weights) -> bool:
    """In memory, or as the shortest digits that a file gives for it."""
    single = weights.astype(np.float32)
    return bool((single == weights).all() or (single.astype(str).astype(float) == weights).all())
