"""Writing edited pairs back to the folders and fleet files that they came from."""

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File, read_file, replacing
from parity_pipeline.pairs.editing import changed_files
from parity_pipeline.pairs.sources import Source

_LINE = ": line "  # between a fleet's path and a line's number, in its origin


def shared_files(sources: Sequence[Source], edited: Mapping[int, Source]) -> dict[int, str]:
    """Why each of these edits cannot be written: a link gives its file to a pair that would not have it so."""
    users: dict[str, dict[bytes, str]] = {}  # for each file, what it would hold, and for whom
    for index, source in enumerate(sources if edited else ()):
        for file in (edited.get(index, source).files or {}).values():
            users.setdefault(os.path.realpath(file.path), {}).setdefault(file.data, source.origin)
    refusals = {}
    for index, source in edited.items():
        for _, file in changed_files(sources[index], source):
            if others := [who for data, who in users[os.path.realpath(file.path)].items() if data != file.data]:
                refusals[index] = f"{file.path}: {others[0]} has the same file through a link; give each pair its own"
    return refusals


def write_back(sources: Sequence[Source], edited: Mapping[int, Source]) -> dict[int, str]:
    """Write each of `edited` in place of the source with its index. Returns why, for those that were not written."""
    refusals: dict[int, str] = {}
    written: dict[str, bytes] = {}  # by real path, since pairs may share a file
    for indexes in _by_location(sources, edited):
        changes = [(sources[index], edited[index]) for index in indexes]
        try:
            if changes[0][0].line is None:
                _write_folder(*changes[0], written)
            else:
                _write_fleet(changes)
        except InputError as error:
            refusals |= dict.fromkeys(indexes, str(error))
    return refusals


def _by_location(sources: Sequence[Source], edited: Mapping[int, Source]) -> Iterator[list[int]]:
    """Each folder alone, and the lines of each fleet together."""
    fleets: dict[str, list[int]] = {}
    for index in edited:
        if sources[index].line is None:
            yield [index]
        else:
            fleets.setdefault(sources[index].origin.rpartition(_LINE)[0], []).append(index)
    yield from fleets.values()


def _write_folder(before: Source, after: Source, written: dict[str, bytes]) -> None:
    changed = [new for _, new in changed_files(before, after)]
    expected = {file.path: b"" for file in changed} | {file.path: file.data for file in (before.files or {}).values()}
    with ExitStack() as drafts:
        for file in reversed(changed):  # the port lands first, so that no waiver ever covers the old one
            _draft(file, drafts)
        for path, data in expected.items():
            if _current(path) != written.get(os.path.realpath(path), data):
                raise _changed_meanwhile(path)
    written |= {os.path.realpath(file.path): file.data for file in changed}


def _write_fleet(changes: list[tuple[Source, Source]]) -> None:
    """Whatever else has been saved in the file since it was read stays, if these lines are where they were."""
    path = changes[0][0].origin.rpartition(_LINE)[0]
    current = _current(path)
    lines = current.splitlines(keepends=True)
    for before, after in changes:
        assert before.line is not None and after.line is not None
        index = int(before.origin.rpartition(_LINE)[2]) - 1
        if index >= len(lines) or lines[index].rstrip(b"\r\n") != before.line:
            raise _changed_meanwhile(path)
        lines[index] = after.line + lines[index][len(before.line) :]
    if sum(map(len, lines)) > limits.TABLE_BYTES:
        raise InputError(f"{path}: would be larger than the limit of {limits.TABLE_BYTES // 2**20:,} MB; split it")
    with ExitStack() as drafts:
        _draft(File(path, b"".join(lines)), drafts)
        if _current(path) != current:
            raise _changed_meanwhile(path)


def _current(path: str) -> bytes:
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{path}: is not a file, so it cannot be written")
    return read_file(Path(path), limits.TABLE_BYTES).data if os.path.lexists(path) else b""


def _draft(file: File, drafts: ExitStack) -> None:
    """When `drafts` closes without error, it takes the file's place, or that of the file that a link leads to."""
    target = Path(os.path.realpath(file.path))
    status = target.stat() if os.path.isfile(target) else None

    def restore_mode(error_type: object, *_: object) -> None:
        if status and not error_type:
            target.chmod(stat.S_IMODE(status.st_mode))

    drafts.push(restore_mode)  # until it is in place, the draft of a read-only file has to be writable
    with drafts.enter_context(replacing(target)).open("xb") as stream:
        if status:
            with suppress(PermissionError):  # only root may give a file away
                os.fchown(stream.fileno(), status.st_uid, status.st_gid)
            os.fchmod(stream.fileno(), stat.S_IMODE(status.st_mode) | stat.S_IWUSR)
        stream.write(file.data)


def _changed_meanwhile(path: str) -> InputError:
    return InputError(f"{path}: it has changed since it was read, so nothing was written to it; run this again")
