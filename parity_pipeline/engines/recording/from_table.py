"""A recording that is a table: long, with a line for each date and asset, or wide, with a column for each asset."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parity_pipeline.assets import CASH
from parity_pipeline.calendars import XNYS, Dates
from parity_pipeline.engines.recording.columns import Layout, layout_of
from parity_pipeline.engines.recording.dating import row_dates
from parity_pipeline.engines.recording.grid import Grid
from parity_pipeline.engines.recording.long_form import distinct_dates, pivot
from parity_pipeline.engines.recording.naming import CASH_GROUP, ignore_option, spelling_groups
from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.errors import InputError
from parity_pipeline.io.tables.header import Column
from parity_pipeline.io.tables.numbers import AMOUNTS
from parity_pipeline.io.tables.rows import NotNumbersError
from parity_pipeline.io.tables.sheet import Rows, Sheet
from parity_pipeline.io.tables.zones import clock_in

_FLAGS = {
    **dict.fromkeys(("true", "yes", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "0", "0.0"), False),
}


def grid_from_table(sheet: Sheet, options: ReadingOptions, names: Mapping[str, str]) -> Grid:
    layout = layout_of(sheet, options)
    others = [column for column in (layout.asset, layout.flag) if column]
    rows = Rows(sheet, [*layout.weights, *others, *layout.unnamed], options.calendar or XNYS, strict=True)
    dates = row_dates(rows.stamps, options.calendar, sheet.path)
    for column in layout.unnamed:
        _require_empty(rows, column, dates, sheet.path)
    if layout.asset:
        return _from_long(rows, dates, layout, layout.asset, names)
    return _from_wide(rows, dates, layout, names)


def _from_wide(rows: Rows, dates: Dates, layout: Layout, names: Mapping[str, str]) -> Grid:
    ids = [column.name for column in layout.weights]
    spelt: dict[int, str] = {}
    for written, group in zip(ids, spelling_groups(ids, names), strict=True):
        if group != CASH_GROUP and group in spelt:
            raise InputError(f"{layout.path}: two columns are one asset, {spelt[group]!r} and {written!r}; keep one")
        spelt[group] = written
    try:
        weights = rows.table(layout.weights, AMOUNTS)
    except NotNumbersError as error:
        raise InputError(f"{error}; {_advice(rows, error.column, layout)}") from None
    flags = _flags(rows, layout.flag, weights, dates, layout.path) if layout.flag else None
    return Grid(path=layout.path, dates=dates, ids=ids, weights=weights, rebalances=flags, ignored=layout.ignored)


def _from_long(rows: Rows, line_dates: Dates, layout: Layout, asset: Column, names: Mapping[str, str]) -> Grid:
    path = layout.path
    (labels, columns), weights = rows.labels(asset), rows.numbers(layout.weights[0], AMOUNTS)
    if "" in labels and (orphans := (columns == labels.index("")) & (np.nan_to_num(weights) != 0)).any():
        raise InputError(f"{path}: a row on {line_dates[orphans.argmax()]} has a weight but no asset")
    ids = [label or CASH for label in labels]
    dates, date_rows = distinct_dates(line_dates)
    table = pivot(dates=dates, ids=ids, rows=date_rows, columns=columns, weights=weights, names=names, path=path)
    if rows.stamps.times is not None:
        instants = clock_in("UTC", rows.stamps)
        _one_for_each_date(instants, date_rows, dates, path, "different times of day, so it could be two targets")
    flags = None
    if layout.flag:
        flags = _flags(rows, layout.flag, weights[:, None], line_dates, path)
        flags = _one_for_each_date(flags, date_rows, dates, path, f"both true and false for {layout.flag.name}")
    has_number = np.zeros(len(dates), np.bool_)
    has_number[date_rows[~np.isnan(weights)]] = True
    return Grid(
        path=path, dates=dates, ids=ids, weights=table, rebalances=flags, ignored=layout.ignored, blank_rows=~has_number
    )


def _one_for_each_date(values: NDArray[Any], rows: NDArray[np.intp], dates: Dates, path: str, problem: str) -> Any:
    by_date = np.empty(len(dates), values.dtype)
    by_date[rows] = values
    if (differs := by_date[rows] != values).any():
        raise InputError(f"{path}: the rows for {dates[rows[differs.argmax()]]} have {problem}")
    return by_date


def _flags(rows: Rows, flag: Column, weights: NDArray[np.float64], dates: Dates, path: str) -> NDArray[np.bool_]:
    labels, codes = rows.labels(flag)
    for code, label in enumerate(labels):
        if label.lower() not in _FLAGS:
            faulty = (codes == code) & (bool(label) | ~np.isnan(weights).all(axis=1))  # a row of blanks needs none
            if faulty.any():
                raise InputError(
                    f"{path}: {flag.name} on {dates[faulty.argmax()]}: {label[:60]!r} is not true or false; "
                    f"correct it, or set the column aside with {ignore_option(flag.name)}"
                )
    return np.array([_FLAGS.get(label.lower(), False) for label in labels])[codes]


def _require_empty(rows: Rows, column: Column, dates: Dates, path: str) -> None:
    labels, codes = rows.labels(column)
    filled = np.array([bool(label) for label in labels])[codes]
    if filled.any():
        row = filled.argmax()
        raise InputError(
            f"{path}: {column.name} has no name in the header, and holds {labels[codes[row]][:60]!r} on {dates[row]}; "
            f"name it, or set it aside with {ignore_option(column.name)}"
        )


def _advice(rows: Rows, column: Column, layout: Layout) -> str:
    set_aside = f"if the column is no asset, set it aside with {ignore_option(column.name)}"
    if {label.lower() for label in rows.labels(column)[0]} <= {"true", "false", ""}:
        return f"write weights as 1 and 0, as `astype(float)` does; {set_aside}"
    if rows.is_prose(column) and len(layout.weights) == 2:
        return f"a long table has the columns date, asset and weight; {set_aside}"
    return f"correct it or, {set_aside}"
