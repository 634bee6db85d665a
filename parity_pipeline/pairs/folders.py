"""Walking every folder in which a user may keep a pair, hidden and linked ones too."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from parity_pipeline.io.files import shown

# Folders that programs fill, known by their name or by an entry in them.
_TOOL_FOLDERS = {
    *(".git", ".hg", ".svn", ".jj", ".dagster", ".dg", ".hypothesis", ".ipynb_checkpoints"),
    *("__pycache__", "__MACOSX", "node_modules", "site-packages"),
}
_TOOL_MARKERS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
_SIDES = {"v03.json", "v04.json"}


class Folder(Struct, frozen=True):
    """`files` are the entries that are not folders to walk, by name. With an `error`, nothing could be listed."""

    origin: str
    name: str
    files: Sequence[os.DirEntry[str]] = ()
    error: str | None = None


def walk(root: Path) -> Iterator[Folder]:
    """`root` and the folders under it, each before its own subfolders."""
    top = os.path.abspath(root)
    pending = [(top, False)]
    followed: set[str] = set()
    while pending:
        path, is_link = pending.pop()
        origin, name = shown(path), os.path.basename(path)
        is_new = True
        if is_link:
            target = os.path.realpath(path)
            if Path(os.path.realpath(os.path.dirname(path))).is_relative_to(target):
                yield Folder(origin, name, error="this link leads back to a folder that holds it; remove it")
                continue
            is_new = target not in followed
            followed.add(target)
        try:
            with os.scandir(path) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield Folder(origin, name, error=f"cannot be read, so a pair may be missed: {error.strerror}")
            continue
        names = {entry.name for entry in entries}
        if path != top and names & _TOOL_MARKERS and not names & _SIDES:
            continue
        files = [entry for entry in entries if not _is_folder(entry)]
        if name == "counterexamples":  # our price files, which are named after pairs
            files = [entry for entry in files if not entry.name.endswith(".csv")]
        yield Folder(origin, name, files)
        if is_new:  # else its subfolders have had their turn, and links could lead round and round
            subfolders = [entry for entry in entries if _is_folder(entry) and entry.name not in _TOOL_FOLDERS]
            pending += [(entry.path, entry.is_symlink()) for entry in reversed(subfolders)]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
