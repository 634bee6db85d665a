"""Porting one strategy file, or every strategy in some folders and fleet files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File, read_file, shown, write_file
from parity_pipeline.livefolio.port import Port, port_strategy
from parity_pipeline.livefolio.v03.schema import UNSETTLED_DELAY, parse_strategy
from parity_pipeline.pairs.editing import with_port
from parity_pipeline.pairs.livefolio_pairs import read_files
from parity_pipeline.pairs.pair import BadPair
from parity_pipeline.pairs.rewriting import write_back
from parity_pipeline.pairs.sources import Source, find_sources


class Outcome(Struct, frozen=True):
    origin: str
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


def write_missing_ports(paths: Iterable[Path]) -> list[Outcome]:
    """Writes each missing `v04.json`, and each line's missing `v04`, whose port is exact or conditional."""
    sources = find_sources(paths)
    outcomes: list[Outcome] = []
    filled: dict[int, Source] = {}
    for index, source in enumerate(sources):
        try:
            port = _missing_port(source)
            if port and not port.obstacles and source.line:
                filled[index] = _with_spec(source, port)
            elif port and not port.obstacles:
                write_file(Path(source.origin, "v04.json"), port.to_json().encode(), overwrite=False)
            outcomes.append(_outcome(source.origin, port))
        except InputError as error:
            outcomes.append(Outcome(source.origin, "error", [str(error)]))
    for index, reason in write_back(sources, filled).items():
        outcomes[index] = Outcome(sources[index].origin, "error", [reason])
    return outcomes


def _missing_port(source: Source) -> Port | None:
    """None where there is one already."""
    if source.files is not None:
        if "v04.json" in source.files:
            return None
        if "v03.json" not in source.files:
            raise InputError(f"{source.origin}: has no v03.json")
        return port_file(source.files["v03.json"])
    line = read_files(source)
    if isinstance(line, BadPair):
        raise InputError(line.error)
    if line.v04.data not in (b"", b"null"):
        return None
    if not line.v03.data:
        raise InputError(f"{source.origin}: has no `v03`")
    return port_file(line.v03)


def _with_spec(line: Source, port: Port) -> Source:
    return with_port(line, lambda _: port.spec)


def _outcome(origin: str, port: Port | None) -> Outcome:
    if port is None:
        return Outcome(origin, "kept")
    if port.obstacles:
        return Outcome(origin, "inexact", port.obstacles)
    return Outcome(origin, "conditional", [port.condition]) if port.condition else Outcome(origin, "written")
