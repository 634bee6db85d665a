"""A callable that the user hands to the Python API. It runs in this process."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from parity_pipeline.engines.function.interface import ProgramError
from parity_pipeline.engines.function.worker.failures import describe_error, require_frame
from parity_pipeline.engines.function.worker.watching import file_digest


@dataclass(frozen=True)
class LocalFunction:
    function: Callable[..., Any]

    @property
    def label(self) -> str:
        """As `research.py:weights`, `research.py:Model.weights`, `research.py:weights(top=2)` or `a.py:<lambda>:7`."""
        definition = _definition(self.function)
        name = getattr(definition, "__qualname__", type(definition).__qualname__).rpartition("<locals>.")[2]
        if name == "<lambda>":
            name += f":{definition.__code__.co_firstlineno}"
        if isinstance(self.function, functools.partial):
            arguments = [_brief(value) for value in self.function.args]
            arguments += [f"{key}={_brief(value)}" for key, value in self.function.keywords.items()]
            name += f"({', '.join(arguments)})"
        source = _source(definition)
        return f"{source.name}:{name}" if source else name

    @property
    def digest(self) -> str:
        source = _source(_definition(self.function))
        return file_digest(str(source)) if source else ""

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


def _definition(function: Any) -> Any:
    """The function or method that the user wrote, inside partials, decorators and callable objects."""
    while isinstance(function, functools.partial):
        function = function.func
    function = inspect.unwrap(function)
    return function if inspect.isroutine(function) or inspect.isclass(function) else type(function)


def _source(definition: Any) -> Path | None:
    try:
        path = Path(inspect.getfile(definition))
    except (TypeError, OSError):
        return None
    return path if path.is_file() else None  # a notebook's cell has none


def _brief(value: object) -> str:
    """Only plain values are shown: the text of others may be long, or hold an address that changes with each run."""
    return repr(value) if isinstance(value, int | float | str | None) and len(repr(value)) <= 40 else "..."
