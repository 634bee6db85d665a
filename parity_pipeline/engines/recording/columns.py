"""What each column of a recorded table is for. None is passed over, unless the user says so."""

from msgspec import Struct

from parity_pipeline.engines.recording.naming import ignore_option, is_ignored
from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.errors import InputError
from parity_pipeline.io.tables.header import SYMBOL_NAMES, Column, key_of
from parity_pipeline.io.tables.sheet import Sheet, find_column

_ASSET_NAMES = (*SYMBOL_NAMES, "assets", "instrument", "security")
_WEIGHT_NAMES = ("weight", "targetweight", "weights", "targetweights", "target", "allocation")
_FLAG_NAMES = ("rebalance", "isrebalance", "rebalanced")


class Layout(Struct, frozen=True, kw_only=True):
    path: str
    asset: Column | None  # in a long table
    weights: list[Column]  # one in a long table; in a wide one, each has its asset's name
    flag: Column | None
    unnamed: list[Column]  # called `column 3`; they must be empty
    ignored: tuple[str, ...]


def layout_of(sheet: Sheet, options: ReadingOptions) -> Layout:
    ignored: list[str] = []

    def kept(columns: list[Column]) -> list[Column]:
        matched = [[name for name in (one.name, one.group) if name and is_ignored(name, options)] for one in columns]
        ignored.extend(name for names in matched for name in names)
        return [column for column, names in zip(columns, matched, strict=True) if not names]

    columns = _one_level(kept(sheet.columns) if options.ignore else sheet.columns, sheet.path)
    unnamed = kept([Column(column.index, f"column {column.index + 1}") for column in sheet.unnamed])
    asset, flag = find_column(columns, _ASSET_NAMES, sheet.path), find_column(columns, _FLAG_NAMES, sheet.path)
    weights = [column for column in columns if column is not asset and column is not flag]
    if asset:
        _require_one_weight(weights, asset, sheet.path)
    elif not weights:
        raise InputError(f"{sheet.path}: lists no targets: it needs a column for each asset, or date, asset and weight")
    return Layout(
        path=sheet.path, asset=asset, weights=weights, flag=flag, unnamed=unnamed, ignored=tuple(dict.fromkeys(ignored))
    )


def _one_level(columns: list[Column], path: str) -> list[Column]:
    """Of two levels, one must say only that these are weights. Any other could be a venue or a direction."""
    nested = [(column.name, column.group) for column in columns if column.group]
    if not nested:
        return columns
    outer, inner = (list(dict.fromkeys(level)) for level in zip(*nested, strict=True))
    if len(outer) == 1 and key_of(outer[0]) in _WEIGHT_NAMES:
        return [Column(column.index, column.group or column.name) for column in columns]
    if len(inner) == 1 and key_of(inner[0]) in _WEIGHT_NAMES:
        return [Column(column.index, column.name) for column in columns]
    fields = next((level for level in (outer, inner) if any(key_of(name) in _WEIGHT_NAMES for name in level)), [])
    surplus = [name for name in fields if key_of(name) not in _WEIGHT_NAMES]
    advice = f", or set the others aside with {_ignore_options(surplus)}" if surplus else ""
    raise InputError(f"{path}: its columns have two levels, such as {nested[0]}; give each one asset's name{advice}")


def _require_one_weight(columns: list[Column], asset: Column, path: str) -> None:
    weight = find_column(columns, _WEIGHT_NAMES, path)
    if weight is None:
        others = ", ".join(column.name for column in columns[:6]) or "none"
        raise InputError(
            f"{path}: has the column {asset.name!r} but none named weight (its others: {others}); "
            "expected the columns date, asset and weight, or a column for each asset"
        )
    if surplus := [column.name for column in columns if column is not weight]:
        raise InputError(
            f"{path}: besides the date, {asset.name} and {weight.name} it has {', '.join(map(repr, surplus[:6]))}, "
            f"which could change what the weights mean; if not, give {_ignore_options(surplus)}"
        )


def _ignore_options(names: list[str]) -> str:
    return " ".join(map(ignore_option, names[:6])) + (" and so on" if len(names) > 6 else "")
