"""Reading a recorded target history, from any engine."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from parity_pipeline.calendars import Dates
from parity_pipeline.engines.recording.blanks import fill_blanks
from parity_pipeline.engines.recording.from_json import grid_from_json
from parity_pipeline.engines.recording.from_table import grid_from_table
from parity_pipeline.engines.recording.grid import Grid
from parity_pipeline.engines.recording.naming import asset_weights, is_ignored
from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File
from parity_pipeline.io.tables.sheet import frame_sheet, is_json, read_sheet, unpack
from parity_pipeline.targets import Allocations


class Recording(Struct, frozen=True):
    path: str
    dates: Dates  # in order, each once
    allocations: Allocations
    rows: NDArray[np.integer]  # for each date, its row of `allocations`
    rebalances: NDArray[np.bool_] | None  # None without a `rebalance` column
    ignored: tuple[str, ...] = ()  # the columns that the user set aside


def read_recording(
    source: File | pd.DataFrame,
    label: str = "DataFrame",
    options: ReadingOptions = ReadingOptions(),
    names: Mapping[str, str] = {},
) -> Recording:
    """The target that each row of `source` sets. Raises `InputError` for whatever could be read in two ways.

    `label` is what messages call a DataFrame. `names` gives the asset of ids that do not spell it, such as a
    synthetic's.
    """
    grid = _in_date_order(_without_ignored_assets(_grid(source, label, options, names), options))
    grid = fill_blanks(grid, options.blanks)
    allocations, rows = Allocations.distinct(*asset_weights(grid, options, names))
    return Recording(grid.path, grid.dates, allocations, rows, grid.rebalances, grid.ignored)


def _grid(source: File | pd.DataFrame, label: str, options: ReadingOptions, names: Mapping[str, str]) -> Grid:
    if isinstance(source, File):
        file = unpack(source)
        if is_json(file):
            return grid_from_json(file, options, names)
        return grid_from_table(read_sheet(file), options, names)
    if len(source) == 0:
        raise InputError(f"{label}: lists no targets: it has no rows")
    return grid_from_table(frame_sheet(source, label), options, names)


def _without_ignored_assets(grid: Grid, options: ReadingOptions) -> Grid:
    """What is a column in a wide table is a name in a long one. A column of that name, if there was one, was meant."""
    if not options.ignore:
        return grid
    used = {name.upper() for name in grid.ignored}
    dropped = [one for one in grid.ids if is_ignored(one, options) and one.upper() not in used]
    if not dropped:
        return grid
    kept = [column for column, one in enumerate(grid.ids) if one not in dropped]
    ids = [grid.ids[column] for column in kept]
    return replace(grid, ids=ids, weights=grid.weights[:, kept], ignored=(*grid.ignored, *dropped))


def _in_date_order(grid: Grid) -> Grid:
    """A date may be repeated only by a row that says the same, as where two exports overlap."""
    if (grid.dates[1:] > grid.dates[:-1]).all():
        return grid
    grid = grid.take(grid.dates.argsort(kind="stable"))
    repeats = np.flatnonzero(grid.dates[1:] == grid.dates[:-1])
    first, second = grid.take(repeats), grid.take(repeats + 1)
    differs = ((first.weights != second.weights) & ~(np.isnan(first.weights) & np.isnan(second.weights))).any(axis=1)
    if first.rebalances is not None:
        differs |= first.rebalances != second.rebalances
    if differs.any():
        raise InputError(
            f"{grid.path}: {first.dates[differs.argmax()]} is listed twice, with different targets; "
            "keep the row that holds from that date's close"
        )
    is_first = np.append(True, grid.dates[1:] != grid.dates[:-1])
    return grid if is_first.all() else grid.take(is_first)
