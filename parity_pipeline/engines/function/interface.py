"""What the gate, the diagnosis and the fuzzer may ask of a user's function, wherever it runs."""

from types import ModuleType
from typing import Any, Protocol

import pandas as pd

from parity_pipeline.errors import InputError


class ProgramError(InputError):
    """A user's program raised an error, exited, timed out, or gave something other than a table."""


class Function(Protocol):
    """It can be pickled for Dask. `call` and `apply` raise ProgramError, with the user's traceback and none of ours."""

    @property
    def label(self) -> str:
        """For reports, as in `research.py:weights`."""

    @property
    def digest(self) -> str:
        """The SHA-256 of the function's source file as it is now, for reports. Empty if there is no such file."""

    def start(self) -> None:
        """Begin to get ready for a call, without waiting. It is optional, and leaves errors to the call."""

    def call(self, prices: pd.DataFrame) -> pd.DataFrame:
        """The function's result on its own copy of `prices`. Its `attrs["notes"]` may hold sentences for reports."""

    def apply(self, tool: ModuleType, prices: pd.DataFrame, **arguments: Any) -> Any:
        """`tool.run(function, prices, **arguments)`, in the function's own environment.

        `tool` is a module or package that needs only the standard library, NumPy and pandas. Its arguments and result
        hold only None, booleans, numbers, strings, lists, dicts with string keys, and NumPy arrays of numbers.
        """
