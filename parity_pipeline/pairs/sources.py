"""Finding pairs in folders and fleet files. Only bytes are read here, so a source can travel to a worker.

Whatever looks like a pair or a part of one becomes a source: one to check, or an error that names it.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File, as_text, read_file, shown
from parity_pipeline.pairs.folders import Folder, walk
from parity_pipeline.pairs.lookalikes import FLEET_SUFFIXES, Part, is_unrelated, resembled_part

NO_PAIRS = "there are no pairs to check; name a pair folder or a fleet, or list them under `pairs` in parity.toml"
_DOCUMENTS = ("v03.json", "v04.json", "pair.toml")
_HISTORY = "v03_history."
_MOST_NAMED = 10


class Source(Struct, frozen=True, gc=False):
    """A pair folder, with its `files` by lower-case name, or one `line` of a fleet."""

    origin: str
    name: str  # a line's own name replaces it
    line: bytes | None = None
    files: dict[str, File] | None = None
    error: str | None = None


def find_sources(paths: Iterable[Path]) -> list[Source]:
    """Every pair in or under `paths`, in order. A pair's own file stands for its folder."""
    paths = [path.parent if path.name.lower() in _DOCUMENTS and os.path.isfile(path) else path for path in paths]
    named = {os.path.abspath(path) for path in paths}
    sources: list[Source] = []
    for path in paths:
        count = len(sources)
        if os.path.isdir(path):
            for folder in walk(path):
                sources += _folder_sources(folder, named)
                require_few_enough(len(sources), folder.origin)
        else:
            sources += _fleet(read_file(path, limits.TABLE_BYTES))
            require_few_enough(len(sources), shown(path))
        if len(sources) == count:
            raise InputError(f"{shown(path)}: holds no pairs; a pair is a line of a fleet, or a folder with v03.json")
    return sources


def require_few_enough(count: int, origin: str) -> None:
    if count > limits.PAIRS:
        raise InputError(f"{origin}: more pairs than the limit of {limits.PAIRS:,}")


def repeated_name(name: str, origin: str, earlier: str) -> str:
    return f"{origin}: the name {name!r} is repeated; {earlier} has it too"


def _folder_sources(folder: Folder, named: Collection[str]) -> Iterator[Source]:
    """The folder's own pair, then its fleets and its errors. A fleet in `named` is read when its turn comes."""
    if folder.error:
        yield Source(folder.origin, folder.name, error=f"{folder.origin}: {folder.error}")
        return
    is_pair = any(entry.name.lower() in _DOCUMENTS for entry in folder.files)
    own: list[os.DirEntry[str]] = []
    misnamed: dict[str, Part] = {}
    others: list[Source] = []
    for entry in folder.files:
        name = entry.name.lower()
        if is_unrelated(name):
            continue
        if is_pair and (name in _DOCUMENTS or name.startswith(_HISTORY)):
            own.append(entry)
            continue
        try:
            part = resembled_part(entry, beside_a_pair=is_pair)
        except OSError as error:
            others.append(_file_error(entry, _unreadable(entry, error)))
            continue
        if name.endswith(FLEET_SUFFIXES) and (part is Part.FLEET or not (part or is_pair)):
            others += _found_fleet(entry)
        elif part is Part.FLEET and entry.path not in named:
            others.append(_file_error(entry, f"looks like a fleet, and would not be checked; {part.value}"))
        elif part and entry.path not in named:
            misnamed[entry.name] = part
    if is_pair:
        yield from _pair_sources(folder, own, misnamed)
    elif misnamed:
        problem = f"has {_listed(misnamed)} but no v03.json or v04.json; {Part.STRATEGY.value}"
        yield Source(folder.origin, folder.name, error=f"{folder.origin}: {problem}")
    yield from others


def _pair_sources(folder: Folder, own: list[os.DirEntry[str]], misnamed: dict[str, Part]) -> Iterator[Source]:
    """A misnamed file that may be this pair's makes it an error. Beside both sides, a strategy is another pair's."""
    has_both_sides = {"v03.json", "v04.json"} <= {entry.name.lower() for entry in own}
    if any(part is not Part.STRATEGY or not has_both_sides for part in misnamed.values()):
        yield Source(folder.origin, folder.name, error=_unread(folder, misnamed))
        return
    try:
        yield Source(folder.origin, folder.name, files=_read_pair_files(folder, own))
    except InputError as error:
        yield Source(as_text(folder.origin), as_text(folder.name), error=str(error))
    if misnamed:
        origin = os.path.join(folder.origin, next(iter(misnamed)))
        yield Source(origin, origin, error=_unread(folder, misnamed))


def _read_pair_files(folder: Folder, entries: list[os.DirEntry[str]]) -> dict[str, File]:
    files = {}
    for entry in entries:
        key = entry.name.lower()
        if key in files:
            raise InputError(f"{folder.origin}: two files are named {key}, in different letter case")
        files[key] = _read(entry, limits.DOCUMENT_BYTES if key in _DOCUMENTS else limits.TABLE_BYTES)
    return files


def _found_fleet(entry: os.DirEntry[str]) -> list[Source]:
    try:
        return list(_fleet(_read(entry, limits.TABLE_BYTES))) or [_file_error(entry, "holds no pairs")]
    except InputError as error:
        origin = shown(entry.path)
        return [Source(origin, origin, error=str(error))]


def _read(entry: os.DirEntry[str], limit: int) -> File:
    path = Path(entry.path)
    if not entry.is_file(follow_symlinks=False) and os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{shown(path)}: is not a file")  # a pipe that nobody named would be waited on for ever
    return read_file(path, limit)


def _file_error(entry: os.DirEntry[str], problem: str) -> Source:
    origin = shown(entry.path)
    return Source(origin, origin, error=f"{origin}: {problem}")


def _unreadable(entry: os.DirEntry[str], error: OSError) -> str:
    subject = "this link cannot be followed" if entry.is_symlink() else "cannot be read"
    return f"{subject}, so a pair may be missed: {error.strerror}"


def _unread(folder: Folder, misnamed: dict[str, Part]) -> str:
    remedies = "; ".join(dict.fromkeys(part.value for part in misnamed.values()))
    return f"{folder.origin}: {_listed(misnamed)} would not be checked; rename or move it: {remedies}"


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(list(names)[:_MOST_NAMED]) + more


def _fleet(file: File) -> Iterator[Source]:
    require_few_enough(file.data.count(b"\n"), file.path)
    lines, name = file.data.splitlines(), file.name
    if lines and lines[0].strip() in (b"{", b"["):
        raise InputError(f"{file.path}: not a fleet file, which has one whole pair on each line")
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield Source(f"{file.path}: line {number}", f"{name}:{number}", line)
