"""What blank cells and blank rows mean. Tools disagree, so where it matters the user must say."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from parity_pipeline.engines.recording.grid import Grid
from parity_pipeline.engines.recording.options import Blanks
from parity_pipeline.errors import InputError
from parity_pipeline.targets import Weights


def fill_blanks(grid: Grid, meaning: Blanks | None) -> Grid:
    """The rows that set a target, with a finite number in every cell. `grid` is in date order."""
    if np.isfinite(grid.weights).all():
        return grid
    if (infinite := np.isinf(grid.weights)).any():
        row, column = np.argwhere(infinite)[0]
        raise InputError(f"{grid.path}: the weight of {grid.ids[column]} on {grid.dates[row]} is not finite")
    blank = np.isnan(grid.weights)
    zeroed = replace(grid, weights=np.where(blank, 0.0, grid.weights))
    blank_rows = np.asarray(blank.all(axis=1)) if grid.blank_rows is None else grid.blank_rows
    is_target = _target_rows(zeroed, blank_rows, meaning)
    if not is_target.all():
        zeroed, blank = zeroed.take(is_target), blank[is_target]
    if meaning == "keep":
        return replace(zeroed, weights=_carried_forward(zeroed.weights, blank))
    if meaning is None and (was_held := blank[1:] & (zeroed.weights[:-1] != 0)).any():
        before, column = np.argwhere(was_held)[0]
        raise InputError(
            f"{grid.path}: {grid.ids[column]} is blank on {zeroed.dates[before + 1]}, and the row before held it; "
            "give --blanks zero if it was sold, as in a pivot table, or --blanks keep if it is unchanged, "
            "as in vectorbt"
        )
    return zeroed


def _target_rows(grid: Grid, is_blank: NDArray[np.bool_], meaning: Blanks | None) -> NDArray[np.bool_]:
    """A row of blanks is no row, unless the table gives reason to think that it means all cash."""
    if is_blank.all():
        raise InputError(f"{grid.path}: lists no targets: every weight is blank")
    later_blanks = is_blank & np.logical_or.accumulate(~is_blank)
    if not later_blanks.any():
        return ~is_blank
    in_doubt = np.zeros_like(is_blank) if grid.rebalances is None else later_blanks & grid.rebalances
    # A table that writes an unchanged target again does not use blanks to say that nothing changed.
    repeats = (grid.weights[1:] == grid.weights[:-1]).all(axis=1) & ~is_blank[1:] & ~is_blank[:-1]
    if meaning != "keep" and repeats.any():
        in_doubt = later_blanks
    if meaning is None and in_doubt.any():
        raise InputError(
            f"{grid.path}: the row for {grid.dates[in_doubt.argmax()]} is blank, which could mean all cash or no "
            "change; give --blanks zero for cash, or --blanks keep for no change"
        )
    return ~is_blank | in_doubt


def _carried_forward(weights: Weights, blank: NDArray[np.bool_]) -> Weights:
    last_written = np.maximum.accumulate(np.where(blank, 0, np.arange(len(weights), dtype=np.int32)[:, None]))
    return np.take_along_axis(weights, last_written, axis=0)
