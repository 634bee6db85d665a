"""A callable that the user hands to the Python API. It runs in this process."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from parity_pipeline.engines.function.interface import ProgramError
from parity_pipeline.engines.function.worker.failures import describe_error, require_frame
from parity_pipeline.engines.function.worker.watching import file_digest


class LocalFunction:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        # Found now, since a copy that was pickled for Dask may no longer know its file.
        source = _source(_definition(function))
        self.label = f"{source.name}:{_name(function)}" if source else _name(function)
        self.digest = file_digest(str(source)) if source else ""

    def start(self) -> None:
        """It is ready already."""

    def call(self, prices: pd.DataFrame) -> pd.DataFrame:
        # A copy, since a function may hand out one frame and alter it on its next call.
        return self._guarded(lambda: require_frame(self.function(_own_copy(prices)))).copy()  # type: ignore[no-any-return]

    def apply(self, tool: ModuleType, prices: pd.DataFrame, **arguments: Any) -> Any:
        return self._guarded(lambda: tool.run(self.function, _own_copy(prices), **arguments))

    def _guarded(self, action: Callable[[], Any]) -> Any:
        try:
            return action()
        except (Exception, SystemExit) as error:
            raise ProgramError(f"{self.label}: {describe_error(error)}") from None


def _own_copy(prices: pd.DataFrame) -> pd.DataFrame:
    copy = prices.copy()
    copy.index, copy.columns = prices.index.copy(deep=True), prices.columns.copy(deep=True)
    return copy


def _name(function: Any) -> str:
    """As `weights`, `Model.weights`, `weights(top=2)` or, with its line, `<lambda>:7`."""
    definition = _definition(function)
    name: str = definition.__qualname__.rpartition("<locals>.")[2]
    if name.endswith("<lambda>"):
        name += f":{definition.__code__.co_firstlineno}"
    if isinstance(function, functools.partial):
        arguments = [_brief(value) for value in function.args]
        arguments += [f"{key}={_brief(value)}" for key, value in function.keywords.items()]
        name += f"({', '.join(arguments)})"
    return name


def _definition(function: Any) -> Any:
    """The function or method that the user wrote, inside partials, decorators and callable objects."""
    while isinstance(function, functools.partial):
        function = function.func
    function = inspect.unwrap(function)
    return function if hasattr(function, "__qualname__") else type(function)


def _source(definition: Any) -> Path | None:
    try:
        path = Path(inspect.getfile(definition))
    except (TypeError, OSError):
        return None
    return path if path.is_file() else None  # a notebook's cell has none


def _brief(value: object) -> str:
    """Only plain values are shown: the text of others may be long, or hold an address that changes with each run."""
    return repr(value) if isinstance(value, int | float | str | None) and len(repr(value)) <= 40 else "..."
