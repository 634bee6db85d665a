"""JSON and TOML into typed models, with errors that say where and what to write instead."""

import re
import tomllib
from collections.abc import Mapping
from datetime import date
from typing import Any, TypeVar

import msgspec

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File

T = TypeVar("T")

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
# A parameter sweep is often built from NumPy's numbers.
_ENCODER = msgspec.json.Encoder(enc_hook=lambda number: number.item())
_DATE_HINTS = dict.fromkeys(("from", "to", "expires", "as_of"), "a date such as 2020-06-01")


class Misplaced(Exception):  # noqa: N818
    """A fault inside a document, raised where the place is known but the file is not."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}")


def decode_json(file: File, decoder: msgspec.json.Decoder[T], hints: Mapping[str, str]) -> T:
    """`hints` maps the end of a place, such as `cond.op`, to what belongs there."""
    data = file.data.removeprefix(_BYTE_ORDER_MARK)
    try:
        return decoder.decode(data)
    except msgspec.ValidationError as error:
        raise InputError(f"{file.path}: {_located(error, hints)}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        file.text()  # raises the better message where the encoding is at fault
        raise InputError(f"{file.path}: {_syntax_fault(data, str(error))}") from None
    except RecursionError:
        raise InputError(f"{file.path}: nested deeper than the limit of {limits.TREE_DEPTH}") from None


def decode_toml(file: File, model: type[T], hints: Mapping[str, str]) -> T:
    try:
        return msgspec.convert(tomllib.loads(file.text()), model)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file.path}: not valid TOML: {error}") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{file.path}: {_located(error, hints)}") from None
    except RecursionError:
        raise InputError(f"{file.path}: nested too deeply") from None


def encode_json(value: Mapping[str, Any], origin: str) -> bytes:
    """A strategy or a pair that was given as a dict."""
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{origin}: cannot be written as JSON: {error}") from None


def check_range(start: date | None, end: date | None) -> None:
    """For a model's `__post_init__`, whose ValueError msgspec locates."""
    for day in (start, end):
        if day and not limits.FIRST_DATE <= day <= limits.LAST_DATE:
            raise ValueError(f"{day} is outside the limits of {limits.FIRST_DATE} to {limits.LAST_DATE}")
    if start and end and start > end:
        raise ValueError(f"`from` ({start}) is after `to` ({end})")


def one_of(choices: Any) -> str:
    return "one of " + ", ".join(f'"{choice}"' for choice in choices)


def _located(error: msgspec.ValidationError, hints: Mapping[str, str]) -> str:
    problem, _, path = str(error).partition(" - at `$")
    place = path.rstrip("`").lstrip(".")
    problem = problem.replace("Object contains unknown field", "unknown key")
    problem = problem.replace("Object missing required field", "missing key")
    problem = problem.replace("Invalid enum value", "unknown value").replace("`float`", "a number")
    hint = next((text for end, text in {**hints, **_DATE_HINTS}.items() if f".{place}".endswith(f".{end}")), None)
    problem = problem[0].lower() + problem[1:] + (f"; write {hint}" if hint else "")
    return f"{place}: {problem}" if place else problem


def _syntax_fault(data: bytes, message: str) -> str:
    if not data.strip():
        return "is empty"
    found = re.search(r"malformed: (.*) \(byte (\d+)\)", message)
    if not found:
        return "not valid JSON: it stops part-way" if "truncated" in message else f"not valid JSON: {message}"
    offset = int(found[2])
    column = offset - data.rfind(b"\n", 0, offset)
    line = data.count(b"\n", 0, offset) + 1
    place = f"line {line}, column {column}" if b"\n" in data.strip() else f"column {column}"
    near = data[offset : offset + 20].decode(errors="replace").split("\n")[0]
    return f"{place}: not valid JSON: {found[1]}, at {near!r}"
