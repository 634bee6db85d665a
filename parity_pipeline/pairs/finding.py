"""The pairs of a run, from its settings."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

from parity_pipeline.engines.function.engine import FunctionEngine
from parity_pipeline.engines.revision import Checkout
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import shown
from parity_pipeline.pairs.livefolio_pairs import PairReader, read_files
from parity_pipeline.pairs.named import Place, pair_of_sides
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.pairs.sources import Source, find_sources
from parity_pipeline.settings import NamedPair, Settings
from parity_pipeline.settings_file import PairTable, read_settings_file

# A folder or a line stays as bytes until it is needed, so that workers share the parsing.
Found: TypeAlias = Source | Pair | BadPair


def find_pairs(settings: Settings, chosen: Iterable[Path | NamedPair] | None = None) -> list[Found]:
    """In order. By default, those that the settings name."""
    found: list[Found] = []
    paths: list[Path] = []
    for one in settings.pairs if chosen is None else chosen:
        if isinstance(one, Path):
            paths.append(one)
            continue
        found += [*find_sources(paths), read_named_pair(one, settings)]
        paths = []
    return [*found, *find_sources(paths)]


def read_named_pair(named: NamedPair, settings: Settings, at: Checkout | None = None) -> Pair | BadPair:
    """With `at`, it is the new side as it was at that revision, against the new side as it is."""
    table, place = named.table, Place(folder=settings.root, at=at)
    try:
        then = _table_at(at, named) if at else table
        return pair_of_sides(
            then.new if at else table.old,
            table.new,
            settings,
            name=named.name,
            origin=named.origin,
            place=place,
            terms=table,
            old_symbols=then.symbols,
        )
    except InputError as error:
        return BadPair(named.name, named.origin, f"{named.origin}: {error}")


def _table_at(at: Checkout, named: NamedPair) -> PairTable:
    """The settings may have named another function, command or symbols then. A new pair has only today's."""
    path = at.locate(named.file)
    if path is None or not path.exists():
        return named.table
    try:
        return read_settings_file(path).pair.get(named.name, named.table)
    except InputError as error:
        raise InputError(str(error).replace(shown(path), f"{shown(named.file)} at {at.revision}")) from None


def read_pairs(found: Sequence[Found], settings: Settings) -> list[Pair | BadPair]:
    if not any(isinstance(one, Source) for one in found):
        return [one for one in found if not isinstance(one, Source)]
    reader = PairReader(settings)
    return [reader.read(one) if isinstance(one, Source) else one for one in found]


def name_of(found: Found) -> str:
    return (read_files(found) if isinstance(found, Source) else found).name


def start_functions(found: Iterable[Found], most: int = 4) -> None:
    """Let the first functions' processes import pandas while the prices are loaded."""
    sides = [side for one in found if isinstance(one, Pair) for side in (one.old, one.new)]
    for side in [side for side in sides if isinstance(side, FunctionEngine)][:most]:
        side.function.start()
