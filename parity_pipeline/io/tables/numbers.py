"""A column of numbers, with either decimal mark, as doubles."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from numpy.typing import NDArray

_ORNAMENTS = r"[\s\x{a0}\x{202f}$€£'’]"  # noqa: RUF001
_WITH_POINT = r"^[+-]?(([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d*)?|\.\d+)(e[+-]?\d+)?$|^[+-]?inf(inity)?$"
_WITH_COMMA = r"^[+-]?([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d+)?(e[+-]?\d+)?$|^[+-]?inf(inity)?$"


class Notation(Struct, frozen=True):
    """What the cells that are not plain numbers mean."""

    blanks: tuple[str, ...]
    is_accounting: bool  # `(0.30)` is negative, and `-` is zero


_NO_VALUE = ("", "null", "none", "nan", "na", "<na>")  # as programs write one
QUOTES = Notation((*_NO_VALUE, "-", "--", ".", "n/a", "#n/a"), is_accounting=False)
AMOUNTS = Notation(_NO_VALUE, is_accounting=True)


class UnreadableNumberError(ValueError):
    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def parse_numbers(cells: pa.Array, notation: Notation = QUOTES) -> NDArray[np.float64]:
    """NaN where a cell is blank. `60%` is 0.6."""
    if pa.types.is_boolean(cells.type):
        cells = pc.utf8_capitalize(cells.cast(pa.string()))  # Arrow would make 1 and 0 of them
    if pa.types.is_duration(cells.type):
        raise pa.ArrowTypeError  # as text, they would be counts of their unit
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return _doubles(cells)
    text = pc.replace_substring(_bare(cells, notation), "\N{MINUS SIGN}", "-")
    if notation.is_accounting:
        text = pc.replace_substring_regex(text, "^[-\N{EN DASH}\N{EM DASH}]%?$", "0")
        text = pc.replace_substring_regex(text, r"^\(([^)]+)\)(%?)$", r"-\1\2")
    percent = pc.ends_with(text, "%").fill_null(False).to_numpy(zero_copy_only=False)
    text = pc.utf8_rtrim(text, "%")
    with_point, with_comma = (
        pc.match_substring_regex(text, pattern).fill_null(True).to_numpy(zero_copy_only=False)
        for pattern in (_WITH_POINT, _WITH_COMMA)
    )
    if with_point.all() and with_comma.all() and (row := pc.index(pc.match_substring(text, ","), True).as_py()) >= 0:
        problem = "is ambiguous: its comma could mark decimals or thousands; save the numbers as 1234.5"
        raise UnreadableNumberError(row, f"{str(cells[row])[:60]!r} {problem}")
    if with_point.all():
        text = pc.replace_substring(text, ",", "")
    elif with_comma.all():
        text = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
    else:
        row = int(np.argmin(max(with_point, with_comma, key=np.sum)))
        problem = "has another decimal mark than the rest" if with_point[row] or with_comma[row] else "is not a number"
        raise UnreadableNumberError(row, f"{str(cells[row])[:60]!r} {problem}")
    return _doubles(text) / np.where(percent, 100, 1)


def is_blank(cells: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(_bare(cells).is_null().to_numpy(zero_copy_only=False))


def is_prose(cells: pa.Array) -> bool:
    """Whether a column has text and not one number, as a column of notes has."""
    if not pa.types.is_string(cells.type) or cells.null_count == len(cells):
        return False
    with suppress(pa.ArrowInvalid):
        return len(_doubles(cells)) == 0
    return pc.any(pc.match_substring_regex(_bare(cells), r"^[+-]?[\d.,]+(e[+-]?\d+)?%?$")).as_py() is False


def _bare(cells: pa.Array, notation: Notation = QUOTES) -> pa.Array:
    text = pc.utf8_lower(pc.replace_substring_regex(cells.cast(pa.string()), _ORNAMENTS, ""))
    return pc.if_else(pc.is_in(text, pa.array(notation.blanks)), None, text)


def _doubles(cells: pa.Array) -> NDArray[np.float64]:
    return np.asarray(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
