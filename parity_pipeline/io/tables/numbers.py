"""A column of numbers, with either decimal mark, as doubles."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

BLANKS = ("", "-", "--", ".", "null", "none", "nan", "na", "n/a", "#n/a", "<na>")
_ORNAMENTS = r"[\s\x{a0}\x{202f}$€£'’]"  # noqa: RUF001
_WITH_POINT = r"^[+-]?(([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d*)?|\.\d+)(e[+-]?\d+)?$|^[+-]?inf(inity)?$"
_WITH_COMMA = r"^[+-]?([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d+)?(e[+-]?\d+)?$|^[+-]?inf(inity)?$"


class UnreadableNumberError(ValueError):
    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def parse_numbers(cells: pa.Array) -> NDArray[np.float64]:
    """NaN where a cell is blank. `60%` is 0.6."""
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return _doubles(cells)
    text = _bare(cells)
    percent = pc.ends_with(text, "%").fill_null(False).to_numpy(zero_copy_only=False)
    text = pc.utf8_rtrim(text, "%")
    with_point, with_comma = (
        pc.match_substring_regex(text, pattern).fill_null(True).to_numpy(zero_copy_only=False)
        for pattern in (_WITH_POINT, _WITH_COMMA)
    )
    if with_point.all() and with_comma.all() and (row := pc.index(pc.match_substring(text, ","), True).as_py()) >= 0:
        problem = "is ambiguous: its comma could mark decimals or thousands; save the numbers as 1234.5"
        raise UnreadableNumberError(row, f"{cells[row].as_py()!r} {problem}")
    if with_point.all():
        text = pc.replace_substring(text, ",", "")
    elif with_comma.all():
        text = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
    else:
        row = int(np.argmin(max(with_point, with_comma, key=np.sum)))
        problem = "has another decimal mark than the rest" if with_point[row] or with_comma[row] else "is not a number"
        raise UnreadableNumberError(row, f"{cells[row].as_py()!r} {problem}")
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


def _bare(cells: pa.Array) -> pa.Array:
    text = pc.utf8_lower(pc.replace_substring_regex(cells.cast(pa.string()), _ORNAMENTS, ""))
    return pc.if_else(pc.is_in(text, pa.array(BLANKS)), None, text)


def _doubles(cells: pa.Array) -> NDArray[np.float64]:
    return np.asarray(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
