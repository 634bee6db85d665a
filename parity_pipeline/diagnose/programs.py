"""What the causes that run a side again are given, and what they give back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, cast

import numpy as np
import pandas as pd

from parity_pipeline.diagnose.measures.summary import lines_for
from parity_pipeline.diagnose.measures.view import rows_around, view_of
from parity_pipeline.engines.function.interface import Function
from parity_pipeline.errors import InputError

Side = Literal["old", "new"]
SIDES: tuple[Side, Side] = ("old", "new")

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Measure:
    """A number for each date that a side computes from the prices."""

    name: str
    place: str  # such as `research.py:9`
    values: "pd.Series[float]"
    formula: str | None = None  # in words


@dataclass(frozen=True, eq=False)
class Program:
    """One side of a pair, and the ways in which it can be questioned.

    Targets here are carried forward: a row for each session, a column for each asset.
    """

    label: str
    function: Function | None = None
    # The side's targets on other prices. It raises InputError. Only functions and commands have it.
    rerun: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    # Known without looking, such as a strategy file's indicators.
    measures: Sequence[Measure] = ()
    # Turns what the function returns into targets.
    read: Callable[[pd.DataFrame], pd.DataFrame] | None = None


@dataclass(frozen=True, eq=False)
class Finding:
    cause: str
    text: str
    measures: tuple[Measure, ...] = ()  # those that differ, old then new


@dataclass(frozen=True, eq=False)
class Inquiry:
    """A compared pair. Its targets are carried forward over the window's sessions, and have the same columns."""

    old: Program
    new: Program
    prices: pd.DataFrame  # as functions get them
    old_targets: pd.DataFrame
    new_targets: pd.DataFrame
    differing: pd.DatetimeIndex
    tolerance: float
    _remembered: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def program(self, side: Side) -> Program:
        return self.old if side == "old" else self.new

    def targets(self, side: Side) -> pd.DataFrame:
        return self.old_targets if side == "old" else self.new_targets

    def once(self, key: object, work: Callable[[], T]) -> T:
        """The result of `work`, which is done only the first time that `key` is asked for."""
        if key not in self._remembered:
            self._remembered[key] = work()
        return cast(T, self._remembered[key])

    def mismatches(self, targets: pd.DataFrame, side: Side, dates: "pd.Index[Any] | None" = None) -> "pd.Series[bool]":
        """For each session of the window, or each that is among `dates`, whether `targets` differ from `side`'s."""
        given = self.targets(side)
        given = given if dates is None else given[given.index.isin(dates)]
        assets = given.columns.union(targets.columns, sort=False)
        ours = given.reindex(columns=assets, fill_value=0.0).to_numpy(float)
        theirs = targets.reindex(index=given.index, columns=assets, fill_value=0.0).to_numpy(float)
        return pd.Series(~(np.abs(ours - theirs) <= self.tolerance).all(axis=1), index=given.index)


def unrepeatable(inquiry: Inquiry) -> str | None:
    """A sentence if a program gives other targets when it is run again on the same prices."""
    for side in SIDES:
        if sentence := unrepeatable_side(inquiry, side):
            return sentence
    return None


def unrepeatable_side(inquiry: Inquiry, side: Side) -> str | None:
    return inquiry.once(("unrepeatable", side), lambda: _run_again(inquiry, side))


def _run_again(inquiry: Inquiry, side: Side) -> str | None:
    program = inquiry.program(side)
    if program.rerun is None:
        return None
    try:
        changed = inquiry.mismatches(program.rerun(inquiry.prices), side)
    except InputError:
        return f"The {side} side ({program.label}) failed when it was run again on the same prices."
    if not changed.any():
        return None
    return (
        f"The {side} side ({program.label}) gives other targets when it is run again on the same prices, "
        f"first on {changed.idxmax():%Y-%m-%d}. "
        "Look for an unseeded random number, the clock, or state kept between calls."
    )


def measures_on(inquiry: Inquiry, side: Side, day: pd.Timestamp) -> list[str]:
    """A line for each of the side's main measures on `day`, or on the last date before it that has any."""
    day = pd.Timestamp(day)
    view = view_of(inquiry, side, rows_around(inquiry, day))
    return lines_for(view, day) if view else []
