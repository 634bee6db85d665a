"""Editing JSON as dicts and lists, and writing it back with every byte that did not change as it was."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_SPACE = re.compile(r"[\ufeff \t\r\n]*")
_KEY = re.compile(rf"({_STRING})(\s*:\s*)")
_SCALAR = re.compile(rf"{_STRING}|[^\s,\]}}]+")
_LINE_WIDTH = 110


class Number(float):
    """A number that keeps its spelling."""

    text: str

    def __new__(cls, text: str) -> "Number":
        number = super().__new__(cls, text)
        number.text = text
        return number


class _Member(Struct):
    """One entry of an object or array as it was written, with the white space around it."""

    is_new: bool = False
    lead: str = ""
    key: str = ""
    label: str = ""  # the key and its colon
    value: Any = None
    text: str = ""  # of a scalar
    trail: str = ""


class _Written:
    members: list[_Member]
    indent: str  # of the line on which it began
    inside: str  # the white space of an empty one


class _Object(_Written, dict[str, Any]):
    pass


class _Array(_Written, list[Any]):
    pass


class _Style(Struct, frozen=True):
    """How a text is laid out, for what is added to it."""

    newline: str = ""  # none where it is all on one line
    step: str = ""
    colon: str = ":"
    after_comma: str = ""
    padding: str | None = ""  # inside the braces of an object on one line; None where no object is on one


class JsonText:
    """`value` may be changed at will, and its parts moved or used twice. The text must be valid JSON."""

    def __init__(self, data: bytes) -> None:
        self._text = text = data.decode(errors="surrogateescape")
        self._start = _skip_space(text, 0)
        self.value, self._end = _parse(text, self._start, "")
        self._style = _style_of(text[self._start : self._end])

    def to_bytes(self, *, compact: bool = False) -> bytes:
        """With `compact`, what is new has no white space."""
        body = _render(self.value, "", _Style() if compact else self._style, may_break=True)
        return (self._text[: self._start] + body + self._text[self._end :]).encode(errors="surrogateescape")


def rename_key(entries: dict[str, Any], old: str, new: str) -> None:
    """The entry keeps its place in the text."""
    entries[new] = entries.pop(old)
    for member in entries.members if isinstance(entries, _Object) else ():
        if member.key == old:
            member.key, member.label = new, _scalar(new) + member.label.rpartition('"')[2]


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    assert space
    return space.end()


def _indent_after(lead: str, otherwise: str) -> str:
    return lead.rpartition("\n")[2] if "\n" in lead else otherwise


def _parse(text: str, start: int, indent: str) -> tuple[Any, int]:
    """The value at `start`, and where it ends."""
    if text[start] not in "{[":
        scalar = _SCALAR.match(text, start)
        assert scalar
        return Number(scalar[0]) if text[start] in "-0123456789" else json.loads(scalar[0]), scalar.end()
    members, end = [], start
    while text[end] not in "}]" and text[position := _skip_space(text, end + 1)] not in "}]":
        member = _Member(lead=text[end + 1 : position])
        if text[start] == "{" and (key := _KEY.match(text, position)):
            member.key, member.label, position = json.loads(key[1]), key[0], key.end()
        member.value, value_end = _parse(text, position, _indent_after(member.lead, indent))
        end = _skip_space(text, value_end)
        member.text = "" if isinstance(member.value, _Written) else text[position:value_end]
        member.trail = text[value_end:end]
        members.append(member)
    parsed: _Object | _Array = _Array(member.value for member in members)
    if text[start] == "{":
        parsed = _Object((member.key, member.value) for member in members)
    end = end if members else _skip_space(text, start + 1)
    parsed.members, parsed.indent, parsed.inside = members, indent, "" if members else text[start + 1 : end]
    return parsed, end + 1


def _style_of(text: str) -> _Style:
    bare = re.sub(_STRING, '""', text)
    colon, line, flat = (re.search(pattern, bare) for pattern in (r" ?: ?", r"(\r?\n)([ \t]*)(?=\S)", r'\{( ?)"'))
    colon_text = colon[0] if colon else ":"
    comma = re.search(r",( ?)(?=\S)", bare)
    return _Style(
        newline=line[1] if line else "",
        step=line[2] if line else "",
        colon=colon_text,
        after_comma=comma[1] if comma else " " * colon_text.endswith(" "),
        padding=flat[1] if flat else None,
    )


def _render(value: Any, indent: str, style: _Style, *, may_break: bool) -> str:
    if not isinstance(value, dict | list):
        return _scalar(value)
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    if not value:
        return opening + (value.inside if isinstance(value, _Written) else "") + closing
    if not (isinstance(value, _Object | _Array) and value.members):
        return _render_new(value, indent, style, may_break=may_break)
    first, last, parts = value.members[0], value.members[-1], []
    usual_lead = last.lead if last is not first or "\n" in last.lead else style.after_comma
    entries = list(_entries(value, style))
    for index, (member, item) in enumerate(entries):
        # The space just inside the brackets stays there, whichever entries come first and last now.
        own_lead = usual_lead if member.is_new or member is first else member.lead
        own_trail = "" if member is last else member.trail
        lead = own_lead if index else first.lead
        trail = own_trail if index < len(entries) - 1 else last.trail
        if indent != value.indent:  # it has moved to another depth
            lead, trail = (space.replace(f"\n{value.indent}", f"\n{indent}") for space in (lead, trail))
        if member.text and item is member.value:
            text = member.text
        else:
            text = _render(item, _indent_after(lead, indent), style, may_break="\n" in lead + last.trail)
        parts.append(lead + member.label + text + trail)
    return opening + ",".join(parts) + closing


def _entries(value: _Object | _Array, style: _Style) -> Iterator[tuple[_Member, Any]]:
    """Each entry as it was written, or a new one, with what it holds now."""
    if isinstance(value, _Array):
        by_identity = {id(member.value): member for member in value.members}
        for index, item in enumerate(value):
            is_in_place = index < len(value.members) and value.members[index].value is item
            yield value.members[index] if is_in_place else by_identity.get(id(item), _Member(is_new=True)), item
        return
    effective = {member.key: member for member in value.members}  # of a repeated key, the last counts
    for member in value.members:
        if member.key in value:
            yield member, value[member.key] if effective[member.key] is member else member.value
    for key, item in value.items():
        if key not in effective:
            yield _Member(is_new=True, label=_scalar(key) + style.colon), item


def _render_new(value: dict[str, Any] | list[Any], indent: str, style: _Style, *, may_break: bool) -> str:
    may_break = may_break and bool(style.newline)
    inner = indent + style.step if may_break else indent
    opening, closing, padding = ("{", "}", style.padding or "") if isinstance(value, dict) else ("[", "]", "")
    parts = []
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        label = _scalar(key) + style.colon if isinstance(value, dict) else ""
        parts.append(label + _render(item, inner, style, may_break=may_break))
    flat = opening + padding + f",{style.after_comma}".join(parts) + padding + closing
    if not may_break or (style.padding is not None and "\n" not in flat and len(indent + flat) <= _LINE_WIDTH):
        return flat
    return opening + ",".join(style.newline + inner + part for part in parts) + style.newline + indent + closing


def _scalar(value: Any) -> str:
    return value.text if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)
