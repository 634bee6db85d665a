"""The cause `scale`: they agree after one side is multiplied by a constant other than 0."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from parity_pipeline.diagnose.discrepancy import Correction, Discrepancy
from parity_pipeline.diagnose.phrases import percent
from parity_pipeline.targets import Allocations, Weights

_FEWEST_CELLS = 3
_STEADY = 0.02  # how far the ratios may scatter, as a share of their distance from 1
_LEAST_BUFFERED = 0.8  # a factor from here to 1 reads as cash kept back


def corrections(found: Discrepancy) -> Iterator[Correction]:
    if found.cell_count < _FEWEST_CELLS:
        return
    old, new = found.weights(found.wider_sample)
    # Cell by cell; then by gross exposure, which stays true when names or dates are wrong as well.
    by_cell = _steady_ratio(old.ravel(), new.ravel(), found.tolerance)
    factor = by_cell or _steady_ratio(abs(old).sum(axis=1), abs(new).sum(axis=1), found.tolerance)
    if factor and factor != 1:
        # The larger side is scaled down, since scaling up would magnify the other's last digits.
        side, multiplier = (found.new, 1 / factor) if abs(factor) > 1 else (found.old, factor)
        own = side.targets.allocations
        scaled = replace(side.targets, allocations=Allocations(own.assets, own.weights * multiplier))
        yield Correction("scale", _describe(found, factor), found, found.with_targets(side, scaled))


def _steady_ratio(old: Weights, new: Weights, tolerance: float) -> float | None:
    """The new over the old, in as few digits as the evidence allows, if most of the ratios are alike."""
    smaller = np.minimum(abs(old), abs(new))
    telling = (smaller > 0) & (np.maximum(abs(old), abs(new)) > tolerance)
    if not telling.any():
        return None
    telling &= smaller >= np.median(smaller[telling])  # small weights have lost more of their digits
    ratios = new[telling] / old[telling]
    middle = float(np.median(ratios))
    scatter = float(np.median(abs(ratios - middle)))
    if not scatter < _STEADY * min(abs(middle - 1), abs(middle)):
        return None
    leeway = scatter + 1e-14 * abs(middle)
    for digits in range(1, 12):
        for candidate in (float(f"{middle:.{digits}g}"), 1 / float(f"{1 / middle:.{digits}g}")):
            if abs(candidate - middle) <= leeway:
                return candidate
    return middle


def _describe(found: Discrepancy, factor: float) -> str:
    side, other = found.new, found.old
    if _is_percent(1 / factor) or (_reading(1 / factor) and _is_rounder(1 / factor)):
        side, other, factor = other, side, 1 / factor
    return f"{side.subject} holds {factor:.8g} times the weights of {other.name}{_reading(factor)}."


def _is_percent(factor: float) -> bool:
    return round(factor, 6) == 100


def _is_rounder(factor: float) -> bool:
    """Than its inverse."""
    return len(f"{factor:.8g}") < len(f"{1 / factor:.8g}")


def _reading(factor: float) -> str:
    if _is_percent(factor):
        return ", as if in percent"
    return f", as if it kept {percent(1 - factor)} back in cash" if _LEAST_BUFFERED <= factor < 1 else ""
