"""The names of the reasons why two sides differ."""

from typing import Literal, TypeAlias, get_args

Cause: TypeAlias = Literal[
    "look_ahead",
    "late_start",
    "missing_bar",
    "missing_rows",
    "asset",
    "scale",
    "drift",
    "rounding",
    "schedule",
    "delay",
    "feature",
    "band_memory",
    "rules",
    "weights",
    "unexplained",
]
CAUSES: tuple[Cause, ...] = get_args(Cause)
