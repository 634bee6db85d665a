"""Finding pairs in folders and fleet files. Only bytes are read here, so a source can travel to a worker."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File, read_file, shown, visible_entries

NO_PAIRS = "there are no pairs to check; name a pair folder or a fleet, or list them under `pairs` in parity.toml"
_DOCUMENTS = ("v03.json", "v04.json", "pair.toml")
_FLEET_SUFFIXES = (".jsonl", ".ndjson")
_OUR_OUTPUT = ("report.json", "proof.json")


class Source(Struct, frozen=True, gc=False):
    """A pair folder, with its `files` by lower-case name, or one `line` of a fleet."""

    origin: str
    name: str  # a line's own name replaces it
    line: bytes | None = None
    files: dict[str, File] | None = None
    error: str | None = None


def find_sources(paths: Iterable[Path]) -> list[Source]:
    sources: list[Source] = []
    for path in paths:
        found = list(_sources(path.parent if path.name.lower() in _DOCUMENTS and path.is_file() else path))
        if not found:
            raise InputError(f"{shown(path)}: holds no pairs; a pair is a line of a fleet, or a folder with v03.json")
        sources += found
        require_few_enough(len(sources), shown(path))
    return sources


def require_few_enough(count: int, origin: str) -> None:
    if count > limits.PAIRS:
        raise InputError(f"{origin}: more pairs than the limit of {limits.PAIRS:,}")


def repeated_name(name: str, origin: str, earlier: str) -> str:
    return f"{origin}: the name {name!r} is repeated; {earlier} has it too"


def _sources(path: Path) -> Iterator[Source]:
    if not path.is_dir():
        yield from _fleet(read_file(path, limits.TABLE_BYTES))
        return
    entries = visible_entries(path)
    if any(entry.name.lower() in _DOCUMENTS for entry in entries):
        yield _folder(path, entries)
        return
    for entry in entries:
        if entry.is_dir() and entry.resolve() not in (path.resolve(), *path.resolve().parents):
            yield from list(_sources(entry)) or _misnamed(entry)
        elif entry.suffix.lower() in _FLEET_SUFFIXES:
            yield from _sources(entry)


def _misnamed(folder: Path) -> list[Source]:
    """Passing over a pair whose files are misspelt would be a pass on fewer pairs."""
    names = [entry.name for entry in visible_entries(folder) if ".json" in entry.name.lower()]
    if not (names := [name for name in names if name not in _OUR_OUTPUT]):
        return []
    return [Source(shown(folder), folder.name, error=f"{shown(folder)}: has {names[0]} but no v03.json or v04.json")]


def _folder(path: Path, entries: list[Path]) -> Source:
    origin, name = shown(path), Path(os.path.abspath(path)).name
    files = {}
    try:
        for entry in entries:
            key = entry.name.lower()
            if key in files:
                raise InputError(f"{origin}: two files are named {key}, in different letter case")
            if key in _DOCUMENTS:
                files[key] = read_file(entry, limits.DOCUMENT_BYTES)
            elif key.startswith("v03_history."):
                files[key] = read_file(entry, limits.TABLE_BYTES)
    except InputError as error:
        return Source(origin, name, error=str(error))
    return Source(origin, name, files=files)


def _fleet(file: File) -> Iterator[Source]:
    require_few_enough(file.data.count(b"\n"), file.path)
    lines, name = file.data.splitlines(), file.name
    if lines and lines[0].strip() in (b"{", b"["):
        raise InputError(f"{file.path}: not a fleet file, which has one whole pair on each line")
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield Source(f"{file.path}: line {number}", f"{name}:{number}", line)
