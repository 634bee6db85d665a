"""The hooks that rewritten code calls, and the record that they keep."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from threading import get_ident
from typing import Any

import numpy as np
import pandas as pd

from . import backtesters
from .dating import FEWEST_DATES, Dating
from .loops import MUTED, Position
from .reach import could_be_period
from .tracks import Lane, Track

_MOST_CELLS = 12_000_000  # about 100 MB; what comes later is not seen
_NUMBERS = frozenset({float, np.float64, np.float32})
_NEVER_MEASURES = frozenset({bool, np.bool_, np.int64, str, type(None), tuple, dict, pd.Timestamp})


class Recorder:
    def __init__(
        self, prices: pd.DataFrame, rows: range, replacements: list[dict[str, Any]], *, is_recording: bool
    ) -> None:
        self.rows, self.is_recording = rows, is_recording
        self.widest = max(prices.shape[1], 6)
        self.dating = Dating(prices)
        self.position = Position(self.dating, self.widest)
        self.thread: int | None = get_ident()
        self.numbers: set[int] = set()
        self.indicators: list[tuple[Track, Any]] = []
        self.replacements: dict[str, dict[str, dict[str, Lane]]] = {}
        for each in replacements:
            for (track, label), values, is_given in zip(each["lanes"], each["values"], each["is_given"], strict=True):
                self.replacements.setdefault(each["site"], {}).setdefault(track, {})[label] = (values, is_given)
        self._tracks: dict[Hook, list[tuple[Track, int]]] = {}  # in the order of first use, with the depth of calls
        self._cells = 0

    def add_site(self, site: dict[str, Any]) -> "Hook":
        return Hook(self, site)

    def stop(self) -> None:
        """Closures made during the run may outlive it, with their hooks."""
        self.thread = None

    def track(self, hook: "Hook", width: int) -> Track | None:
        """The track of this use of an expression: the first, second and so on here, on the current date."""
        context, row = self.position.context, self.position.row
        use = context.uses.get(hook)
        if use is None:
            use = context.uses[hook] = [row, -1, []]
        use[1] = count = use[1] + 1 if use[0] == row else 0
        use[0], tracks = row, use[2]
        if count == len(tracks):
            if count >= self.widest or self._cells > _MOST_CELLS:
                return None
            self._cells += width * len(self.rows)
            key = f"{context.path}/{count}"
            tracks.append(Track(key, self.rows, self.replacements.get(hook.site["id"], {}).get(key, {})))
            self._tracks.setdefault(hook, []).append((tracks[-1], context.depth))
        return tracks[count] if count < len(tracks) else None

    def tables(self) -> list[dict[str, Any]]:
        """For each expression, its description and a line of values for each lane."""
        if not self.is_recording:
            return []
        for track, indicator in self.indicators:
            with suppress(Exception):
                lines = pd.DataFrame(backtesters.indicator_lines(indicator))
                if layout := self.dating.of_length(len(lines)):
                    track.table(layout, lines)
        tables = []
        for hook, tracks in self._tracks.items():
            lanes = {(track.key, label): lane for track, _ in tracks for label, lane in track.lanes().items()}
            if lanes:
                values, is_dated = zip(*lanes.values(), strict=True)
                found = {"lanes": [*map(list, lanes)], "values": np.array(values), "is_dated": np.array(is_dated)}
                tables.append({**hook.site, **found, "depth": tracks[0][1]})
        return tables


class Hook:
    """One place in the user's code. Nothing that goes wrong in here may reach that code."""

    def __init__(self, recorder: Recorder, site: dict[str, Any]) -> None:
        self.site, self._recorder, self._position = site, recorder, recorder.position
        self._is_wanted = recorder.is_recording or site["id"] in recorder.replacements
        self._source: Any = None
        self._is_counting = False

    def see(self, value: Any) -> Any:
        kind, row, recorder = type(value), self._position.row, self._recorder
        if row is not None and not (self._is_wanted and row in recorder.rows):
            return value
        if kind in _NEVER_MEASURES or recorder.thread != get_ident():
            return value
        if kind in _NUMBERS:
            track = None if row is None else recorder.track(self, 1)
            return track.number(row, value) if track and row is not None else value
        if kind is int:
            if row is None and could_be_period(value) and len(recorder.numbers) < 50:
                recorder.numbers.add(value)
            return value
        try:
            if row is None:
                return self._see_table(value)
            if self.site["is_compared"] and backtesters.is_line(value):
                return self.see(value[0])
            return self._see_section(row, value)
        except Exception:
            return value

    def each(self, iterable: Any) -> Any:
        source, self._source = self._source, None
        if self._recorder.thread != get_ident():
            return iterable
        return self._position.follow(iterable, loop=self, source=source, slack=self.site["slack"])

    def source(self, table: Any) -> Any:
        self._source = table
        return table

    def scope(self) -> AbstractContextManager[None]:
        """Round a `while` loop, whose counter is taken for a row."""
        if self._recorder.thread != get_ident():
            return nullcontext()
        self._is_counting = self._position.row is None
        return _Restoring(self._position)

    def count(self, counter: Any) -> Any:
        if self._is_counting and type(counter) is int and self._recorder.thread == get_ident():
            self._position.row = counter
        return counter

    def enter(self, *arguments: Any) -> AbstractContextManager[None]:
        """Round a function's body. A library that calls back for each date is a loop over dates."""
        if self._recorder.thread != get_ident():
            return nullcontext()
        position, restoring, caller = self._position, _Restoring(self._position), sys._getframe(2)
        if position.row == MUTED:
            return restoring
        position.context = position.context.child(caller.f_lineno, is_call=True)
        if position.row is None and not any(type(constant) is Hook for constant in caller.f_code.co_consts):
            with suppress(Exception):
                position.row = next(self._rows_among(arguments), None)
        return restoring

    def _rows_among(self, arguments: tuple[Any, ...]) -> Iterator[int]:
        for argument in arguments:
            row = self._recorder.dating.row_of(backtesters.current_date(argument) or argument)
            if row is not None:
                yield row

    def _see_table(self, value: Any) -> Any:
        recorder = self._recorder
        if not isinstance(value, pd.Series | pd.DataFrame | pd.DatetimeIndex | np.ndarray | list):
            if self._is_wanted and backtesters.is_indicator(value) and (track := recorder.track(self, 1)):
                recorder.indicators.append((track, value))
            return value
        if len(value) < FEWEST_DATES:
            return value
        layout = recorder.dating.layout_of(value)  # even if not wanted, since it dates later arrays
        if not (layout and self._is_wanted and _holds_floats(value)):
            return value
        width = np.size(value) // len(value) * (1 if layout.symbols is None else recorder.widest)
        if isinstance(value, np.ndarray) and width > recorder.widest:  # windows side by side
            return value
        track = recorder.track(self, width)
        return track.table(layout, value) if track else value

    def _see_section(self, row: int, value: Any) -> Any:
        """A number for each asset, or a small matrix such as their covariances. Windows of past values are not."""
        if not isinstance(value, pd.Series | pd.DataFrame | np.ndarray) or not value.size:
            return value
        widest = max(self._recorder.widest, 16 if isinstance(value, pd.Series) else 0)
        is_matrix = value.ndim == 2 and value.shape[0] == value.shape[1] <= min(widest, 12)
        if not (is_matrix or value.size <= widest) or not _holds_floats(value):
            return value
        if not isinstance(value, np.ndarray) and isinstance(value.index, pd.DatetimeIndex):
            return value
        if isinstance(value, pd.Series):
            labels = tuple(map(str, value.index.tolist()))
        else:
            labels = tuple(f"#{at}" for at in range(value.size))
        track = self._recorder.track(self, len(labels))
        return track.section(row, labels, value) if track else value


class _Restoring(AbstractContextManager[None]):
    def __init__(self, position: Position) -> None:
        self._position, self._row, self._context = position, position.row, position.context

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._position.row, self._position.context = self._row, self._context


def _holds_floats(value: Any) -> bool:
    if isinstance(value, pd.DataFrame):
        return any(kind.kind == "f" for kind in value.dtypes)
    if isinstance(value, list):
        return type(value[-1]) in _NUMBERS
    return bool(value.dtype.kind == "f" and value.ndim <= 2)
