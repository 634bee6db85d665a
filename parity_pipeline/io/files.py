"""Reading files within limits, and writing them whole or not at all."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from msgspec import Struct

from parity_pipeline.errors import InputError

_DRAFT_SUFFIX = ".parity.tmp"
_ABANDONED_SECONDS = 3600  # no write takes this long, so an older draft is that of a run that was killed


class File(Struct, frozen=True):
    """A file's bytes, read once, so that what is hashed is what is checked."""

    path: str
    data: bytes

    @property
    def name(self) -> str:
        return Path(self.path).name

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def text(self) -> str:
        try:
            return self.data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = self.data.count(b"\n", 0, error.start) + 1
            raise InputError(f"{self.path}: line {line}: not UTF-8 text; save the file as UTF-8") from None


def shown(path: Path | str) -> str:
    """The path as messages give it: from the working directory where it lies below that."""
    return os.path.abspath(path).removeprefix(os.path.join(os.getcwd(), ""))


def as_text(name: str) -> str:
    """A file's name, with any bytes that are not UTF-8 as their escapes."""
    return os.fsencode(name).decode(errors="backslashreplace")


def read_file(path: Path, limit: int) -> File:
    if not (name := shown(path)).isascii() and as_text(name) != name:  # no report could name it
        raise InputError(f"{as_text(name)}: this name is not UTF-8; rename it")
    try:
        with path.open("rb") as stream:
            # A pipe has no size, so the read itself is bounded too.
            size = os.fstat(stream.fileno()).st_size
            data = b"" if size > limit else stream.read(size or limit + 1)
    except OSError as error:
        raise InputError(f"{shown(path)}: {error.strerror}") from None
    if max(size, len(data)) > limit:
        raise InputError(f"{shown(path)}: larger than the limit of {limit // 2**20:,} MB")
    return File(shown(path), data)


def visible_entries(folder: Path) -> list[Path]:
    """A folder's entries by name, less hidden ones and what editors and archivers leave behind."""
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "~$", "__")))
    except OSError as error:
        raise InputError(f"{shown(folder)}: {error.strerror}") from None


@contextmanager
def replacing(path: Path, *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a draft to write. It takes `path`'s place in one step if the block ends without error."""
    draft = path.with_name(f".{path.name}.{os.urandom(16).hex()}{_DRAFT_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(path.parent.absolute())
        try:
            yield draft
            with draft.open("rb+") as stream:
                os.fsync(stream.fileno())
            (os.replace if overwrite else os.link)(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{shown(path)}: cannot be written: {error.strerror or error}") from None


def write_file(path: Path, data: bytes, *, overwrite: bool = True) -> None:
    with replacing(path, overwrite=overwrite) as draft:
        draft.write_bytes(data)


def remove_drafts(path: Path) -> None:
    """Remove what killed runs left of their writes to `path`. No other run may be writing it."""
    for draft in path.parent.glob(f".{path.name}.*{_DRAFT_SUFFIX}"):
        draft.unlink(missing_ok=True)


@cache  # once for a folder, which may take thousands of files
def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f".*{_DRAFT_SUFFIX}"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()
