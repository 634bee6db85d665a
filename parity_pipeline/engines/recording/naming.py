"""Which asset each column of a recording is, and which columns are cash."""

import shlex
from collections.abc import Mapping, Sequence
from functools import lru_cache
from unicodedata import normalize

import numpy as np

from parity_pipeline.assets import CASH, asset_name, parse_asset
from parity_pipeline.engines.recording.grid import Grid
from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.errors import InputError
from parity_pipeline.targets import Weights

CASH_GROUP = 0

_CASH_OR_TICKER = "CASH"
_ROUNDING = 5e-7  # of a weight written to six places


@lru_cache(maxsize=16_384)
def plain_name(written: str) -> str:
    """One spelling for all that are the same asset: letter case and the prefix `us:` do not count."""
    text = normalize("NFKC", written).strip().upper().removeprefix("US:")
    parsed = parse_asset(text)
    return CASH if text == "$USD" else asset_name(*parsed) if parsed else text


def is_ignored(name: str, options: ReadingOptions) -> bool:
    return any(plain_name(name) == plain_name(ignored) for ignored in options.ignore)


def ignore_option(name: str) -> str:
    return f"--ignore {_typed(name)}"


def _typed(text: str) -> str:
    """As one word of a command line, on one line."""
    return shlex.quote(text if text.isprintable() else repr(text)[1:-1])


def spelling_groups(ids: Sequence[str], names: Mapping[str, str]) -> list[int]:
    """A number for each id, shared by the ids that spell one asset. Only cash may be listed twice."""
    spellings = [f"id {one}" if one in names else plain_name(one) for one in ids]
    groups = {CASH: CASH_GROUP}
    return [groups.setdefault(spelling, len(groups)) for spelling in spellings]


def asset_weights(grid: Grid, options: ReadingOptions, names: Mapping[str, str]) -> tuple[tuple[str, ...], Weights]:
    """The assets in order, without cash, and a column of weights for each."""
    renamed = renamings(options)
    columns: dict[str, list[int]] = {}
    for column, written in enumerate(grid.ids):
        asset = names.get(written) or plain_name(written)
        columns.setdefault(renamed.get(asset, asset), []).append(column)
    columns.pop(CASH, None)
    for asset, own in columns.items():
        if parse_asset(asset) is None:
            written = grid.ids[own[0]][:80]
            raise InputError(
                f"{grid.path}: {written!r} is not an asset such as SPY, lse:BA or SPY?L=2; say which it is with "
                f"--rename {_typed(f'{written}=SYMBOL')}, or set it aside with {ignore_option(written)}"
            )
    if _CASH_OR_TICKER in columns and _CASH_OR_TICKER not in names.values() and _adds_up_to_one(grid, columns):
        del columns[_CASH_OR_TICKER]
    assets = sorted(columns)
    firsts = [columns[asset][0] for asset in assets]
    if firsts == list(range(len(grid.ids))):
        return tuple(assets), grid.weights
    weights = grid.weights[:, firsts]
    for position, asset in enumerate(assets):
        if len(columns[asset]) > 1:
            weights[:, position] = _merged(grid, asset, columns[asset], names)
    return tuple(assets), weights


def renamings(options: ReadingOptions) -> dict[str, str]:
    renamed: dict[str, str] = {}
    for written, meant in options.rename:
        asset = plain_name(meant)
        if parse_asset(asset) is None:
            raise InputError(f"--rename {written}={meant}: {meant!r} is not an asset such as SPY, lse:BA or SPY?L=2")
        if renamed.setdefault(plain_name(written), asset) != asset:
            raise InputError(f"--rename gives {written} two names, {renamed[plain_name(written)]} and {asset}")
    return renamed


def _adds_up_to_one(grid: Grid, columns: Mapping[str, list[int]]) -> bool:
    weights = grid.weights[:, [column for own in columns.values() for column in own]]
    return bool((abs(weights.sum(axis=1) - 1) <= _ROUNDING * np.count_nonzero(weights, axis=1)).all())


def _merged(grid: Grid, asset: str, columns: list[int], names: Mapping[str, str]) -> Weights:
    """A strategy's own ids for one asset add up. Other spellings may take turns, but two lots could net to nothing."""
    weights = grid.weights[:, columns]
    both_held = np.count_nonzero(weights, axis=1) > 1
    if both_held.any() and not all(grid.ids[column] in names for column in columns):
        row = both_held.argmax()
        one, other, *_ = (grid.ids[column] for column in columns if grid.weights[row, column])
        raise InputError(
            f"{grid.path}: {asset} is listed twice on {grid.dates[row]}, as {one} and {other}; give one weight for it"
        )
    return np.asarray(weights.sum(axis=1))
