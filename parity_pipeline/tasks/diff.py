"""Any two sides, or one side and its own past, as a pair."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from parity_pipeline.admission import PriceSets
from parity_pipeline.engines.function.named import is_function_name, source_path
from parity_pipeline.engines.revision import checked_out
from parity_pipeline.errors import InputError
from parity_pipeline.pairs.named import Place, SideInput, pair_of_sides
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.parallel import Runner
from parity_pipeline.report.report import Report
from parity_pipeline.settings import Settings
from parity_pipeline.settings_file import ProgramTable
from parity_pipeline.tasks.check import check_pairs
from parity_pipeline.tasks.price_sets import load_price_sets

NAME = "diff"


@contextmanager
def pair_to_diff(old: SideInput, new: SideInput | None, against: str | None, settings: Settings) -> Iterator[Pair]:
    """With `against`, `old` is the only side. The pair can be run while this is open."""
    if (new is None) == (against is None):
        raise InputError("give two sides, or one side and a git revision: OLD NEW, or NEW --against REV")
    here, old, new = Path.cwd(), _as_table(old), _as_table(new)
    # The project's range is for its own pairs. Here it would leave dates out unasked.
    settings = replace(settings, default_start=None, default_end=None)
    if new is not None:
        yield pair_of_sides(old, new, settings, name=NAME, origin="", place=Place(folder=here))
        return
    assert against is not None
    with checked_out(against, _file_of(old, here)) as at:
        yield pair_of_sides(old, old, settings, name=NAME, origin="", place=Place(folder=here, at=at))


def prices_to_diff(pair: Pair, settings: Settings, *, are_given: bool) -> PriceSets:
    """Two recordings need none, and use them only if they were given for this run."""
    return load_price_sets(settings, [pair]) if pair.runs_on_prices or are_given else PriceSets()


def diff_pair(pair: Pair, prices: PriceSets, settings: Settings) -> Report:
    return check_pairs([pair], prices, replace(settings, prove=False), Runner())


def names_a_side(text: str) -> bool:
    """As against a pair."""
    return is_function_name(text) or (os.path.isfile(text) and not text.lower().endswith((".jsonl", ".ndjson")))


def _file_of(side: SideInput, folder: Path) -> Path:
    text = side.function if isinstance(side, ProgramTable) else side
    if not isinstance(text, str | PathLike):
        raise InputError('against: name the side by its file, as in "strategy.py:weights", so that git can find it')
    text = os.fspath(text)
    return source_path(text, folder) if is_function_name(text) else folder / os.path.expanduser(text)


def _as_table(side: Any) -> Any:
    """A dict that names a function means what it does in the settings."""
    if not (isinstance(side, Mapping) and "function" in side):
        return side
    try:
        paths_as_text = {key: os.fspath(value) if isinstance(value, PathLike) else value for key, value in side.items()}
        return msgspec.convert(paths_as_text, ProgramTable)
    except msgspec.ValidationError as error:
        raise InputError(f"{side}: {error}") from None
