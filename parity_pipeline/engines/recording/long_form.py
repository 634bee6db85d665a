"""Lines of date, asset and weight, as a long table and JSON have them."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from parity_pipeline.calendars import Dates
from parity_pipeline.engines.recording.grid import zero_weights
from parity_pipeline.engines.recording.naming import CASH_GROUP, spelling_groups
from parity_pipeline.errors import InputError
from parity_pipeline.targets import Weights


def pivot(
    *,
    dates: Dates,
    ids: list[str],
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    weights: Weights,
    names: Mapping[str, str],
    path: str,
) -> Weights:
    """Each line has a row of `dates`, a column of `ids` and a weight. An asset that a date does not list is 0."""
    table = zero_weights(len(dates), len(ids), path)
    groups = np.array(spelling_groups(ids, names), np.int32)[columns]
    lines = np.arange(len(rows), dtype=np.int32)
    # Of two lines for one cell, only one is left in it.
    line_of_cell = np.empty((len(dates), len(ids) + 1), np.int32)
    line_of_cell[rows, groups] = lines
    is_repeat = (line_of_cell[rows, groups] != lines) & (groups != CASH_GROUP)
    if is_repeat.any():
        line = is_repeat.argmax()
        raise InputError(
            f"{path}: {ids[columns[line]]} is listed twice on {dates[rows[line]]}; give one weight for it on each date"
        )
    table[rows, columns] = weights
    return table


def distinct_dates(dates: Dates) -> tuple[Dates, NDArray[np.intp]]:
    """The dates in order, each once, and each line's row among them. Dates have few values, so no sort is needed."""
    first = dates.min()
    elapsed = (dates - first).astype(np.intp)
    is_listed = np.bincount(elapsed) > 0
    return first + np.flatnonzero(is_listed).astype("timedelta64[D]"), (is_listed.cumsum() - 1)[elapsed]
