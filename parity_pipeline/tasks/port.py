"""Porting one strategy file, or every strategy in some folders."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File, read_file, shown, write_file
from parity_pipeline.livefolio.port import Port, port_strategy
from parity_pipeline.livefolio.v03.schema import UNSETTLED_DELAY, parse_strategy
from parity_pipeline.pairs.sources import Source, find_sources


class Outcome(Struct, frozen=True):
    folder: str
    fate: Literal["written", "conditional", "kept", "inexact", "error"]
    reasons: list[str] = []


def port_file(file: File) -> Port:
    strategy = parse_strategy(file)
    if strategy.is_unsettled:
        raise InputError(f"{file.path}: {UNSETTLED_DELAY}")
    return port_strategy(strategy)


def port_path(path: Path) -> Port:
    if path.is_dir() and not (path / "v03.json").exists():
        raise InputError(f"{shown(path)}: has no v03.json; to port the strategies in its folders, add --write")
    return port_file(read_file(path / "v03.json" if path.is_dir() else path, limits.DOCUMENT_BYTES))


def port_folders(paths: Iterable[Path]) -> Iterator[Outcome]:
    """Writes each missing `v04.json` for which there is an exact or a conditional port."""
    for source in find_sources(paths):
        try:
            yield _port_folder(source)
        except InputError as error:
            yield Outcome(source.origin, "error", [str(error)])


def _port_folder(source: Source) -> Outcome:
    if source.files is None:
        raise InputError(source.error or f"{source.origin}: --write takes pair folders, not a fleet file")
    if "v04.json" in source.files:
        return Outcome(source.origin, "kept")
    if "v03.json" not in source.files:
        raise InputError(f"{source.origin}: has no v03.json")
    port = port_file(source.files["v03.json"])
    if port.obstacles:
        return Outcome(source.origin, "inexact", port.obstacles)
    write_file(Path(source.origin, "v04.json"), port.to_json().encode(), overwrite=False)
    if port.condition:
        return Outcome(source.origin, "conditional", [port.condition])
    return Outcome(source.origin, "written")
