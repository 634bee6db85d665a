"""Prices before and after validation."""

from datetime import date
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline.calendars import XNYS, Calendar, Dates

Closes: TypeAlias = NDArray[np.float64]

# `dropped` is a warning; `gap`, `move` and `same_closes` can be accepted; the others must be mended.
FaultKind: TypeAlias = Literal["dropped", "gap", "move", "same_closes", "close", "conflict", "unreadable", "twice"]
_MOST_NAMED = 20


class Bars(Struct, frozen=True):
    dates: Dates
    closes: Closes


class Origin(Struct, frozen=True):
    """Where a symbol's closes came from."""

    symbol: str
    path: str
    column: str


class Fault(Struct, frozen=True):
    kind: FaultKind
    symbol: str | None  # None for what was passed over, and for an unreadable file whose name gives no symbol
    path: str
    day: date | None = None
    detail: str = ""  # the whole message, where there is no day
    hint: str = ""  # the likely cause
    group: tuple[str, ...] = ()  # all the symbols that have the same closes


def passed_over(path: str, why: str, names: list[str]) -> Fault:
    """The warning for a file's columns or symbols, or a folder's entries, that are not read."""
    listed = ", ".join(map(repr, names[:_MOST_NAMED]))
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return Fault("dropped", None, path, detail=f"{path}: passed over {listed}{more}: {why}")


class Provenance(Struct, frozen=True):
    """What a snapshot says of itself."""

    source: str
    fetched_at: str
    sha256: str


class Manifest(Struct, frozen=True, kw_only=True):
    """All that is known of some prices but the closes."""

    origins: tuple[Origin, ...] = ()
    hashes: dict[str, str] = {}  # by path
    faults: tuple[Fault, ...] = ()
    snapshot: Provenance | None = None
    is_sample: bool = False
    is_fallback: bool = False  # no prices were named and there is no snapshot
    has_other_closes: bool = False  # the files also hold the kind of close, adjusted or raw, that was not read


class RawPrices(Struct, frozen=True):
    """Each symbol's rows as its file has them: in any order, on any day, NaN where blank."""

    series: dict[str, Bars]
    manifest: Manifest


class Prices:
    """Validated closes: for each symbol, positive closes on the calendar's sessions in order, and the faults found."""

    def __init__(self, series: dict[str, Bars], manifest: Manifest, calendar: Calendar = XNYS) -> None:
        self.series, self.manifest, self.calendar = series, manifest, calendar
        self.first: date | None = min((bars.dates[0].item() for bars in series.values()), default=None)
        self.last: date | None = max((bars.dates[-1].item() for bars in series.values()), default=None)

    @cached_property
    def refused(self) -> list[Fault]:
        """The faults that make an error of a pair which they can touch."""
        return [fault for fault in self.manifest.faults if fault.kind != "dropped"]

    @cached_property
    def refusals(self) -> dict[str | None, list[Fault]]:
        """`refused`, by symbol."""
        found: dict[str | None, list[Fault]] = {}
        for fault in self.refused:
            found.setdefault(fault.symbol, []).append(fault)
        return found

    def to_frame(self) -> pd.DataFrame:
        """Columns `date`, `symbol` and `close`, by symbol and date."""
        frame: pd.DataFrame = long_table(self.series).to_pandas(date_as_object=False)
        return frame


def long_table(series: dict[str, Bars]) -> pa.Table:
    """Columns `date`, `symbol` and `close`."""
    codes = np.repeat(np.arange(len(series)), [len(bars.dates) for bars in series.values()])
    return pa.table(
        {
            "date": np.concatenate([np.empty(0, "datetime64[D]"), *(bars.dates for bars in series.values())]),
            "symbol": pa.array(list(series), pa.string()).take(codes),
            "close": np.concatenate([np.empty(0), *(bars.closes for bars in series.values())]),
        }
    )


def split_by_symbol(symbols: list[str], codes: NDArray[np.intp], dates: Dates, closes: Closes) -> dict[str, Bars]:
    """`codes` index `symbols`. Each symbol's rows keep their order."""
    order = np.argsort(codes, kind="stable")
    ends = np.cumsum(np.bincount(codes, minlength=len(symbols)))
    return {
        symbol: Bars(dates[rows], closes[rows])
        for symbol, rows in zip(symbols, np.split(order, ends)[:-1], strict=True)
        if len(rows)
    }
