"""What every kind of table offers: named columns, one of which has the dates."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from parity_pipeline.errors import InputError
from parity_pipeline.io.tables.header import Column


class Sheet(ABC):
    """A table whose header is known and whose cells are read on demand."""

    def __init__(self, path: str, columns: list[Column], date_index: int) -> None:
        self.path, self.date_index = path, date_index
        self.columns = [column for column in columns if column.name]
        self.unnamed = [column for column in columns if not column.name]

    @abstractmethod
    def cells(self, indices: Sequence[int]) -> list[pa.Array]:
        """These columns, with whatever type they were saved in."""

    def stored_numbers(self, indices: Sequence[int]) -> tuple[list[int], NDArray[np.float64]]:
        """Those of these columns that are stored as numbers, and so need no parsing, with their values side by side."""
        return [], np.empty((0, 0))

    def stray_line(self) -> str | None:
        """Once cells are read: names a line that holds values but is no row of the table, if there is one."""
        return None

    def place_of(self, text: str) -> str:
        """`line N: ` for the first row that has `text`, where the table has lines."""
        return ""

    def find(self, keys: Sequence[str]) -> Column | None:
        return find_column(self.columns, keys, self.path)


def find_column(columns: Sequence[Column], keys: Sequence[str], path: str) -> Column | None:
    """The column with the earliest of `keys`."""
    matching = [column for column in columns if column.key in keys]
    for key in keys:
        found = [column for column in matching if column.key == key]
        if len(found) > 1:
            raise InputError(f"{path}: {len(found)} columns are named {found[0].name!r}; keep one")
        if found:
            return found[0]
    return None
