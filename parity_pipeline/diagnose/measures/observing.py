"""Running a side's function under the probe."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from parity_pipeline.diagnose.measures import probe
from parity_pipeline.engines.function.worker import frames
from parity_pipeline.errors import InputError

if TYPE_CHECKING:
    from parity_pipeline.diagnose.programs import Program

Floats = npt.NDArray[np.float64]
Flags = npt.NDArray[np.bool_]


@dataclass(frozen=True)
class Site:
    """An expression in the user's code."""

    id: str
    place: str
    name: str = ""  # of the variable that it is given to
    text: str = ""
    calls: str = ""  # the function or method, if it is a call
    depth: int = 0  # of calls from the side's function
    is_compared: bool = False
    is_bound: bool = False  # arithmetic inside a comparison, as in `close > 1.02 * average`


@dataclass(frozen=True, eq=False)
class Slot:
    """One dated series that an expression gave: for one use of it, and one column."""

    site: Site
    track: str
    label: str
    width: int  # how many columns came with it
    values: Floats  # for each row looked at
    is_dated: Flags  # a NaN that was computed is dated; a row that was passed over is not

    @property
    def key(self) -> tuple[str, str, str]:
        return self.site.id, self.track, self.label


@dataclass(frozen=True, eq=False)
class Replacement:
    slot: Slot
    values: Floats
    is_given: Flags


@dataclass(frozen=True, eq=False)
class Observation:
    targets: pd.DataFrame
    row_dates: "pd.Index[Any]"  # of the function's own result
    slots: list[Slot]  # in the order in which they were first computed
    numbers: list[int]  # whole numbers in the code and its settings


def observe(
    program: "Program",
    prices: pd.DataFrame,
    rows: range,
    *,
    replacements: Iterable[Replacement] = (),
    is_recording: bool = True,
) -> Observation | None:
    """None if the side is no function, or fails."""
    if program.function is None or program.read is None:
        return None
    try:
        reply = program.function.apply(
            probe,
            prices,
            rows=[rows.start, rows.stop],
            replacements=_by_site(replacements),
            is_recording=is_recording,
            encoder=frames.__file__,
        )
        result = frames.decode_frame(reply["result"])
        targets = program.read(result)
    except InputError:
        return None
    slots = [slot for table in reply["tables"] for slot in _slots(table)]
    return Observation(targets, result.index, slots, reply["numbers"])


def _by_site(replacements: Iterable[Replacement]) -> list[dict[str, Any]]:
    by_site: dict[str, list[Replacement]] = {}
    for each in replacements:
        by_site.setdefault(each.slot.site.id, []).append(each)
    return [
        {
            "site": site,
            "lanes": [[each.slot.track, each.slot.label] for each in group],
            "values": np.array([each.values for each in group]),
            "is_given": np.array([each.is_given for each in group]),
        }
        for site, group in by_site.items()
    ]


def _slots(table: dict[str, Any]) -> list[Slot]:
    described = {key: table[key] for key in ("id", "name", "text", "calls", "depth", "is_compared", "is_bound")}
    site = Site(place=f"{table['file']}:{table['line']}", **described)
    widths: dict[str, int] = {}
    for track, _ in table["lanes"]:
        widths[track] = widths.get(track, 0) + 1
    values = np.where(np.isfinite(table["values"]), table["values"], np.nan)
    return [
        Slot(site, track, label, widths[track], lane, is_dated)
        for (track, label), lane, is_dated in zip(table["lanes"], values, table["is_dated"], strict=True)
    ]
