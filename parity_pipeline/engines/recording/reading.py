"""Reading a recorded target history, from any engine."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline.assets import CASH, asset_name, parse_asset
from parity_pipeline.calendars import Dates
from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.errors import InputError
from parity_pipeline.io.documents import decode_json
from parity_pipeline.io.files import File
from parity_pipeline.io.tables.header import SYMBOL_NAMES, Column
from parity_pipeline.io.tables.sheet import Rows, Sheet, frame_sheet, is_json, read_sheet
from parity_pipeline.targets import Allocations

_WEIGHT_NAMES = ("weight", "targetweight", "weights", "target", "allocation")
_FLAG_NAMES = ("rebalance", "isrebalance", "rebalanced")
_FLAGS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_MOST_CELLS = 50_000_000


class Recording(Struct, frozen=True):
    path: str
    dates: Dates  # in order, each once
    allocations: Allocations
    rows: NDArray[np.integer]  # for each date, its row of `allocations`
    rebalances: NDArray[np.bool_] | None  # None without a `rebalance` column
    ignored: tuple[str, ...] = ()  # the columns that the user set aside


class _Entry(Struct):
    date: str
    weights: dict[str, float]
    rebalance: bool | None = None


class _Grid(Struct):
    """A row for each listed date and a column for each id; NaN where nothing is written."""

    dates: Dates
    ids: list[str]
    weights: NDArray[np.float64]
    rebalances: NDArray[np.bool_] | None


_DECODER = msgspec.json.Decoder(list[_Entry])


def read_recording(
    source: File | pd.DataFrame,
    label: str = "DataFrame",
    options: ReadingOptions = ReadingOptions(),
    names: Mapping[str, str] = {},
) -> Recording:
    """`names` gives the asset of ids that do not spell it, such as a synthetic's."""
    if isinstance(source, File) and is_json(source):
        return _recording(_from_json(source), source.path, names)
    sheet = read_sheet(source) if isinstance(source, File) else frame_sheet(source, label)
    asset, weight, flag = sheet.find(SYMBOL_NAMES), sheet.find(_WEIGHT_NAMES), sheet.find(_FLAG_NAMES)
    grid = _from_long(sheet, asset, weight, flag) if asset and weight else _from_wide(sheet, flag)
    return _recording(grid, sheet.path, names)


def _from_json(file: File) -> _Grid:
    entries = decode_json(file, _DECODER, {})
    if not entries:
        raise InputError(f"{file.path}: lists no targets")
    dates = Rows(
        frame_sheet(pd.DataFrame({"date": [entry.date for entry in entries], "row": 1}), file.path), [Column(1, "row")]
    )
    if len(dates.dates) < len(entries):
        raise InputError(f"{file.path}: [{len(dates.dates)}].date: {entries[len(dates.dates)].date!r} is not a date")
    ids = {name: column for column, name in enumerate(dict.fromkeys(name for one in entries for name in one.weights))}
    weights = _blank_grid(len(entries), len(ids), file.path)
    for row, entry in zip(weights, entries, strict=True):
        row[[ids[name] for name in entry.weights]] = list(entry.weights.values())
    flags = [entry.rebalance for entry in entries]
    return _Grid(dates.dates, list(ids), weights, None if set(flags) == {None} else np.array(flags, np.bool_))


def _from_long(sheet: Sheet, asset: Column, weight: Column, flag: Column | None) -> _Grid:
    rows = Rows(sheet, [asset, weight, *([flag] if flag else [])])
    (ids, columns), values = rows.labels(asset), rows.numbers(weight)
    dates, lines = np.unique(rows.dates, return_inverse=True)
    unnamed = np.array([not name for name in ids])[columns]
    values = np.where(unnamed & np.isnan(values), 0, values)
    weights = _blank_grid(len(dates), len(ids), sheet.path)
    weights[lines, columns] = values
    for faulty, problem in (
        (np.isnan(values), "has no weight"),
        (unnamed & (values != 0), "has a weight but no asset"),
        (weights[lines, columns] != values, "has two different weights"),
    ):
        if faulty.any():
            row = faulty.argmax()
            raise InputError(f"{sheet.path}: {ids[columns[row]] or 'a row'} on {rows.dates[row]} {problem}")
    rebalances = None
    if flag:
        rebalances = np.zeros(len(dates), np.bool_)
        rebalances[lines[_flags(rows, flag, sheet.path)]] = True
    return _Grid(dates, [name or CASH for name in ids], weights, rebalances)


def _from_wide(sheet: Sheet, flag: Column | None) -> _Grid:
    rows = Rows(sheet, sheet.columns)
    assets = [column for column in sheet.columns if column != flag and not rows.is_prose(column)]
    if not assets or sheet.find(SYMBOL_NAMES):
        raise InputError(f"{sheet.path}: expected the columns date, asset and weight, or a column for each asset")
    order = rows.dates.argsort(kind="stable")
    weights = np.column_stack([rows.numbers(column) for column in assets])[order]
    blank = np.isnan(weights)
    listed = ~blank.all(axis=1)
    if not listed.any():
        raise InputError(f"{sheet.path}: lists no targets")
    skipped = ~listed & np.maximum.accumulate(listed)
    # vectorbt leaves a row blank to keep the target; a pivot table does to hold nothing.
    writes_zeros = ~blank[listed][:, ~blank.all(axis=0)].any()
    if skipped.any() and (not writes_zeros or (weights[1:] == weights[:-1]).all(axis=1).any()):
        raise InputError(
            f"{sheet.path}: the row for {rows.dates[order][skipped.argmax()]} is blank, which could mean all cash or "
            "no change; write 0 for cash, or leave the row out"
        )
    rebalances = _flags(rows, flag, sheet.path)[order][listed] if flag else None
    ids = [column.group or column.name for column in assets]
    return _Grid(rows.dates[order][listed], ids, np.where(blank, 0, weights)[listed], rebalances)


def _flags(rows: Rows, flag: Column, path: str) -> NDArray[np.bool_]:
    labels, codes = rows.labels(flag)
    for code, label in enumerate(labels):
        if label.lower() not in _FLAGS:
            raise InputError(
                f"{path}: {flag.name} on {rows.dates[(codes == code).argmax()]}: {label!r} is not true or false"
            )
    return np.array([_FLAGS[label.lower()] for label in labels])[codes]


def _blank_grid(dates: int, assets: int, path: str) -> NDArray[np.float64]:
    if dates * assets > _MOST_CELLS:
        raise InputError(f"{path}: {dates:,} dates by {assets:,} assets is past the limit of {_MOST_CELLS:,} cells")
    return np.zeros((dates, assets))


def _recording(grid: _Grid, path: str, names: Mapping[str, str]) -> Recording:
    if not np.isfinite(grid.weights).all():
        row, column = np.argwhere(~np.isfinite(grid.weights))[0]
        raise InputError(f"{path}: the weight of {grid.ids[column]} on {grid.dates[row]} is not finite")
    if len(set(grid.ids)) < len(grid.ids):
        raise InputError(f"{path}: two columns are named {max(grid.ids, key=grid.ids.count)!r}; keep one")
    totals: dict[str, Any] = {}
    for asset_id, weights in zip(grid.ids, grid.weights.T, strict=True):
        asset = names.get(asset_id) or _asset(asset_id, path)
        totals[asset] = totals.get(asset, 0) + weights
    # CASH is also a ticker, but where it makes each row whole the other columns already say what it is.
    if np.allclose(grid.weights.sum(axis=1), 1, atol=1e-3):
        totals.pop("CASH", None)
    totals.pop(CASH, None)
    assets = sorted(totals)
    table = np.column_stack([np.zeros((len(grid.dates), 0)), *(totals[asset] for asset in assets)])
    allocations, targets = Allocations.distinct(tuple(assets), table)
    dates, rows, lines = np.unique(grid.dates, return_index=True, return_inverse=True)
    if (conflicts := targets[rows][lines] != targets).any():
        raise InputError(f"{path}: {grid.dates[conflicts.argmax()]} is listed twice, with different targets")
    return Recording(
        path, dates, allocations, targets[rows], None if grid.rebalances is None else grid.rebalances[rows]
    )


def _asset(asset_id: str, path: str) -> str:
    asset = parse_asset(re.sub(r"^([a-z]+|US):", "", asset_id))
    if asset is None:
        raise InputError(f"{path}: {asset_id!r} is not an asset such as SPY, us:SPY or SPY?L=2")
    return asset_name(*asset)
