"""Following a function through its loops and calls, to know which date and symbol it is working on."""

from collections.abc import Iterator, Sized
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .backtesters import symbol_of
from .dating import Dating

MUTED = -1  # in place of a row: inside a window's loop, whose partial sums are no measures

_GROUPINGS = ("GroupBy", "Resampler", "Rolling", "Expanding")


@dataclass(eq=False)
class Context:
    """The calls, and turns of loops other than the one over dates, that lead to the running code."""

    path: str = ""
    depth: int = 0
    uses: dict[object, Any] = field(default_factory=dict)  # of each hook here
    children: dict[object, "Context"] = field(default_factory=dict)

    def child(self, key: object, is_call: bool = False) -> "Context":
        if key not in self.children:
            self.children[key] = Context(f"{self.path}/{key}", self.depth + is_call)
        return self.children[key]


class Position:
    """`row` is None outside a loop over dates. The outermost such loop sets it."""

    def __init__(self, dating: Dating, widest: int) -> None:
        self.row: int | None = None
        self.context = Context()
        self._dating, self._widest = dating, widest

    def follow(self, iterable: Any, *, loop: object, source: Any, slack: int) -> Iterator[Any]:
        """The items of `iterable`, which may be the rows of the table `source`."""
        row, context = self.row, self.context
        is_window = isinstance(iterable, Sized) and len(iterable) > self._widest
        try:
            if row is None:
                yield from self._outside_dates(iterable, loop, source, slack)
            elif row == MUTED or is_window:
                self.row = MUTED
                for item in iterable:
                    yield item
            else:
                for turn, item in enumerate(iterable):
                    self.context = context.child(self._key(item, turn))
                    yield item
        finally:
            self.row, self.context = row, context

    def _outside_dates(self, iterable: Any, loop: object, source: Any, slack: int) -> Iterator[Any]:
        context = self.context
        earlier_runs = context.uses[loop] = context.uses.get(loop, -1) + 1
        dated_context = context.child(f"run {min(earlier_runs, self._widest)}")
        rows = self._rows_by_turn(iterable if source is None else source, slack)
        is_grouping = any(word in type(iterable).__name__ for word in _GROUPINGS)
        for turn, item in enumerate(iterable):
            row = self._last_row(item) if is_grouping else self._dating.row_of(item)
            if row is None and rows is not None and turn < len(rows) and not isinstance(_first(item), str):
                row = int(rows[turn])
            self.row = row
            self.context = context.child(self._key(item, turn)) if row is None else dated_context
            yield item

    def _rows_by_turn(self, iterable: Any, slack: int) -> Any:
        if isinstance(iterable, range) or _holds_whole_numbers(iterable):
            rows = self._dating.rows_of_positions(iterable, slack)
            if rows is not None:
                return rows[[position for position in iterable if position < len(rows)]]
            if isinstance(iterable, range):
                return None
        if not isinstance(iterable, pd.Series | pd.DataFrame | np.ndarray | list | tuple):
            return None
        layout = self._dating.layout_of(iterable)
        return layout.rows if layout else None

    def _last_row(self, item: Any) -> int | None:
        if isinstance(_first(item), str):
            return None
        block = item[1] if isinstance(item, tuple) else item
        return self._dating.row_of(block.index[-1]) if len(block) else MUTED

    def _key(self, item: Any, turn: int) -> object:
        first = _first(item)
        if turn >= self._widest:
            return "more"
        return first if isinstance(first, str | int | np.integer) else symbol_of(first) or turn


def _first(item: Any) -> Any:
    return item[0] if isinstance(item, tuple) and item else item


def _holds_whole_numbers(iterable: Any) -> bool:
    if isinstance(iterable, np.ndarray):
        return iterable.ndim == 1 and iterable.dtype.kind == "i"
    return isinstance(iterable, list) and all(isinstance(each, int | np.integer) for each in iterable)
