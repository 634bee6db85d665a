"""The cause `scale`: they hold two or more assets in the same proportions, and differ by a factor for each date."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from parity_pipeline import days
from parity_pipeline.diagnose.discrepancy import Correction, Discrepancy, Flags, spread
from parity_pipeline.targets import Weights

_OFTEN = 0.2  # of the sessions, on which they must hold a mix: one asset alone is always in proportion
_FEWEST_SPELLS = 3
_CLEARLY = 0.1  # what is left of a gap; any factor takes something off one that is barely above the tolerance


def corrections(found: Discrepancy) -> Iterator[Correction]:
    if not found.cells or not _hold_a_mix(found):
        return
    after = found.excusing_where(partial(_are_in_proportion, tolerance=found.tolerance))
    if after is None or not (cleared := found.divergent & ~after.divergent):
        return
    factors = np.concatenate([_factors(*found.weights(block)) for block in found.in_blocks(cleared)])
    side, other = (found.new, found.old) if factors.max() > 1 else (found.old, found.new)
    factors = factors if side is found.new else 1 / factors
    low, high = f"{factors.min():.6g}", f"{factors.max():.6g}"
    text = (
        f"They hold the same proportions, but where they differ {side.name} holds "
        f"{low if low == high else f'from {low} to {high}'} times the weights of {other.name}.\n"
        "Look for weights that are normalised or levered on one side only, or for amounts of money."
    )
    yield Correction("scale", text, found, after)


def _hold_a_mix(found: Discrepancy) -> bool:
    def share_of_mixes(sessions: days.Days) -> float:
        old, new = found.weights(spread(sessions))
        return float(((np.minimum(abs(old), abs(new)) > found.tolerance).sum(axis=1) > 1).mean())

    if share_of_mixes(found.divergent) >= _OFTEN:
        return True
    invested = found.window.compared & found.old.targets.holdings.invested & found.new.targets.holdings.invested
    recurs = days.run_starts(found.divergent).bit_count() >= _FEWEST_SPELLS
    return recurs and bool(invested) and share_of_mixes(invested) >= _OFTEN and _one_is_normalised(found)


def _one_is_normalised(found: Discrepancy) -> bool:
    return any(np.allclose(abs(weights).sum(axis=1), 1) for weights in found.weights(found.sample))


def _factors(old: Weights, new: Weights) -> Weights:
    """For each row, the new over the old. It is not finite where the old holds nothing."""
    factors: Weights = abs(new).sum(axis=1) / abs(old).sum(axis=1)
    return factors


def _are_in_proportion(old: Weights, new: Weights, tolerance: float) -> Flags:
    factors = _factors(old, new)[:, None]
    # The larger side is scaled down. One that holds next to nothing would be in proportion to anything.
    left = abs(old * np.minimum(factors, 1) - new / np.maximum(factors, 1)).max(axis=1)
    smaller = np.minimum(abs(old).max(axis=1), abs(new).max(axis=1))
    fits = (left <= tolerance + 1e-15) & (left <= _CLEARLY * abs(old - new).max(axis=1)) & (left < _CLEARLY * smaller)
    return np.broadcast_to(fits[:, None], old.shape)
