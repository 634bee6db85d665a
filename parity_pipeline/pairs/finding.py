"""The pairs of a run, from its settings."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

from parity_pipeline.engines.function.engine import FunctionEngine
from parity_pipeline.errors import InputError
from parity_pipeline.pairs.livefolio_pairs import PairReader, read_files
from parity_pipeline.pairs.named import Place, pair_of_sides
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.pairs.sources import Source, find_sources
from parity_pipeline.settings import NamedPair, Settings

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


def read_named_pair(named: NamedPair, settings: Settings, place: Place | None = None) -> Pair | BadPair:
    """With `place.at`, it is the new side as it was then, against the new side as it is."""
    table, place = named.table, place or Place(folder=settings.root)
    old = table.new if place.at else table.old
    try:
        return pair_of_sides(old, table.new, settings, name=named.name, origin=named.origin, place=place, terms=table)
    except InputError as error:
        return BadPair(named.name, named.origin, f"{named.origin}: {error}")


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
