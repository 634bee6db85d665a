"""What went wrong in a user's function, told without our own frames."""

from __future__ import annotations

import os
import reprlib
import traceback
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

OUR_PACKAGE = os.path.realpath(os.path.join(__file__, "..", "..", "..", ".."))
_TRACEBACK_SHOWN = 8000


class RefusedError(Exception):
    """Our own complaint about the function, which needs no traceback."""


def require_frame(result: object) -> pd.DataFrame:
    import pandas as pd

    if isinstance(result, pd.DataFrame):
        return result
    if result is None:
        what = "None"
    elif isinstance(result, (str, int, float)):
        what = f"the {type(result).__name__} {reprlib.repr(result)}"
    else:
        package = type(result).__module__.partition(".")[0]
        what = f"a {type(result).__name__}" if package == "builtins" else f"a {package}.{type(result).__name__}"
    raise RefusedError(
        f"returned {what}, not a pandas DataFrame of target weights (a row for each date, a column for each asset)"
    )


def describe_error(error: BaseException) -> str:
    """It follows the function's label."""
    if isinstance(error, RefusedError):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    _drop_our_frames(report)
    if isinstance(error, SystemExit):
        summary = f"called sys.exit({'' if error.code is None else repr(error.code)}) instead of returning"
    else:
        first_line = next(line for line in report.format_exception_only() if not line.startswith(" ")).splitlines()[0]
        summary = f"raised {first_line[:500].replace(type(error).__module__ + '.', '', 1)}"
    text = "".join(report.format()).rstrip()
    if len(text) > _TRACEBACK_SHOWN:
        text = f"{text[: _TRACEBACK_SHOWN // 2]}\n...\n{text[-_TRACEBACK_SHOWN // 2 :]}"
    return f"{summary}\n{text}"


def _drop_our_frames(report: traceback.TracebackException) -> None:
    report.stack[:] = [frame for frame in report.stack if not _is_ours(frame.filename)]
    for linked in (report.__cause__, report.__context__, *(getattr(report, "exceptions", None) or ())):
        if linked is not None:
            _drop_our_frames(linked)


def _is_ours(filename: str) -> bool:
    is_import_machinery = filename.startswith("<frozen importlib") or filename.endswith("importlib/__init__.py")
    return is_import_machinery or os.path.realpath(filename).startswith(OUR_PACKAGE + os.sep)
