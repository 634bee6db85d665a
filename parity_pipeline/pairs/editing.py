"""A pair folder or a line of a fleet with another port or more waivers, and all else as it was."""

import os
from collections.abc import Callable, Iterator, Sequence
from difflib import unified_diff
from typing import Any

import msgspec
from msgspec.structs import replace

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File
from parity_pipeline.io.json_text import JsonText
from parity_pipeline.io.toml_text import append_tables
from parity_pipeline.pairs.sources import Source
from parity_pipeline.waiver import Waiver


def with_port(source: Source, change: Callable[[Any], Any]) -> Source:
    """`change` takes the port as dicts and lists, or None if there is none. It returns that, edited, or another."""
    if source.line is not None:
        text = _json_text(File(source.origin, source.line))
        text.value["v04"] = change(text.value.get("v04"))
        return replace(source, line=_bytes_of(text, source.origin))
    file = _file(source, "v04.json")
    text = _json_text(file)
    text.value = change(text.value)
    return _with_file(source, "v04.json", _bytes_of(text, file.path))


def with_waivers(source: Source, waivers: Sequence[Waiver]) -> Source:
    if not waivers:
        return source
    if source.line is not None:
        text = _json_text(File(source.origin, source.line))
        text.value.setdefault("waivers", []).extend(msgspec.to_builtins(list(map(_entries, waivers))))
        return replace(source, line=_bytes_of(text, source.origin))
    file = _file(source, "pair.toml")
    data = append_tables(file, "waivers", map(_entries, waivers))
    return _with_file(source, "pair.toml", _within_limit(data, file.path))


def changed_files(before: Source, after: Source) -> Iterator[tuple[File, File]]:
    """Of a folder, the port first. A file that was not there is empty."""
    for name in ("v04.json", "pair.toml"):
        if (old := _file(before, name)) != (new := _file(after, name)):
            yield old, new


def diff_of(before: Source, after: Source) -> str:
    """A unified diff. JSON that is all on one line is laid out first, so that the change can be seen."""
    changed = list(changed_files(before, after))
    if before.line is not None and after.line is not None:
        changed = [(File(before.origin, before.line), File(after.origin, after.line))]
    diffs = (unified_diff(_lines(old), _lines(new), old.path, new.path, lineterm="") for old, new in changed)
    return "".join(f"{line}\n" for diff in diffs for line in diff)


def _lines(file: File) -> list[str]:
    data = file.data.removeprefix(b"\xef\xbb\xbf")
    if data.lstrip().startswith(b"{") and b"\n" not in data.strip():
        data = msgspec.json.format(data)
    return [line.decode(errors="replace") for line in data.splitlines()]


def _entries(waiver: Waiver) -> dict[str, Any]:
    entries = {"reason": waiver.reason, "from": waiver.start, "to": waiver.end, "expires": waiver.expires}
    return entries | {key: value for key, value in (("cause", waiver.cause), ("assets", waiver.assets)) if value}


def _file(source: Source, name: str) -> File:
    return (source.files or {}).get(name) or File(os.path.join(source.origin, name), b"")


def _with_file(source: Source, name: str, data: bytes) -> Source:
    return replace(source, files={**(source.files or {}), name: File(_file(source, name).path, data)})


def _json_text(file: File) -> JsonText:
    try:
        return JsonText(file.data)
    except RecursionError:
        raise InputError(f"{file.path}: nested too deeply to edit") from None


def _bytes_of(text: JsonText, origin: str) -> bytes:
    data = text.to_bytes()
    return data if len(data) <= limits.DOCUMENT_BYTES else _within_limit(text.to_bytes(compact=True), origin)


def _within_limit(data: bytes, origin: str) -> bytes:
    if len(data) > limits.DOCUMENT_BYTES:
        raise InputError(f"{origin}: would be larger than the limit of {limits.DOCUMENT_BYTES // 2**20} MB")
    return data
