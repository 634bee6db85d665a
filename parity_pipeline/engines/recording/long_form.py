"""Lines of date, asset and weight, as a long table and JSON have them."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from parity_pipeline.calendars import Dates
from parity_pipeline.engines.recording.grid import zero_weights
from parity_pipeline.engines.recording.naming import spelling_groups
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
    groups = np.array(spelling_groups(ids, names), np.intp)[columns]
    lines = np.flatnonzero(groups >= 0)
    cells = rows[lines] * (len(ids) + 1) + groups[lines]
    is_listed = np.zeros(len(dates) * (len(ids) + 1), np.bool_)
    is_listed[cells] = True
    if np.count_nonzero(is_listed) < len(cells):
        _, firsts, counts = np.unique(cells, return_index=True, return_counts=True)
        line = lines[firsts[counts > 1][0]]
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
