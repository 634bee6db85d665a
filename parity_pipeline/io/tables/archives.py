"""Compressed files, opened within the limit on a table's size."""

import gzip
import io
import lzma
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import IO

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
# RuntimeError is a password or an unknown method.
DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_CHUNK = 2**20


class Unpacked(File, frozen=True):
    """What an archive holds. `path` is still the user's file."""

    inner_name: str


def unpack(file: File) -> File:
    """The content of a `.gz` or a one-file `.zip`. Any other file, a workbook included, comes back as it is."""
    if isinstance(file, Unpacked) or not file.data.startswith((GZIP, ZIP)):
        return file
    try:
        if file.data.startswith(GZIP):
            with gzip.open(io.BytesIO(file.data)) as content:
                name = file.name[:-3] if file.name.lower().endswith(".gz") else file.name
                return Unpacked(file.path, _read_bounded(content, file.path), name)
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            if "[Content_Types].xml" in archive.namelist():
                return file
            member = _only_member(archive, file.path)
            with archive.open(member) as stream:
                return Unpacked(file.path, _read_bounded(stream, file.path), PurePosixPath(member.filename).name)
    except DAMAGE as error:
        raise InputError(f"{file.path}: cannot be unpacked; it may be cut short or damaged: {error}") from None


def inner_name(file: File) -> str:
    """`spy.csv` for that file itself, and for what `unpack` took from `spy.csv.gz` or from a zip that holds it."""
    return file.inner_name if isinstance(file, Unpacked) else file.name


def _only_member(archive: zipfile.ZipFile, path: str) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not member.filename.startswith("__MACOSX/") and ".DS_Store" not in member.filename
    ]
    if len(members) != 1:
        names = ", ".join(member.filename for member in members[:3]) + (", ..." if len(members) > 3 else "")
        raise InputError(f"{path}: holds {len(members):,} files ({names}); unpack it, or zip one table alone")
    return members[0]


def _read_bounded(stream: IO[bytes] | gzip.GzipFile, path: str) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        content.write(chunk)
        if content.tell() > limits.TABLE_BYTES:
            raise InputError(f"{path}: unpacks to more than the limit of {limits.TABLE_BYTES // 2**20:,} MB")
    return content.getvalue()
