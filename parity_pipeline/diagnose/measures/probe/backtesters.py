"""What backtesters expose: the date of the bar that they call back for, and backtrader's indicators."""

from functools import lru_cache
from typing import Any

import numpy as np
import numpy.typing as npt


def _packages(value: object) -> frozenset[str]:
    return _packages_of(type(value))  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def _packages_of(kind: type) -> frozenset[str]:
    return frozenset(str(base.__module__).partition(".")[0] for base in kind.__mro__)


def current_date(argument: Any) -> object:
    """The date that a backtester has reached, if `argument` is its strategy or data."""
    packages = _packages(argument)
    if "bt" in packages:
        return getattr(argument, "now", None)
    if "zipline" in packages:
        return getattr(argument, "current_dt", None)
    if "backtrader" in packages and hasattr(argument, "broker") and len(argument):
        return argument.datetime.date(0)
    return None


def symbol_of(item: Any) -> str | None:
    """The name of a backtester's feed or asset."""
    packages = _packages(item)
    if "backtrader" in packages:
        return getattr(item, "_name", None)
    return getattr(item, "symbol", None) if "zipline" in packages else None


def is_line(value: object) -> bool:
    """On a bar, backtrader compares a line by its current value."""
    return "backtrader" in _packages(value) and hasattr(value, "lines") and not hasattr(value, "broker")


def is_indicator(value: object) -> bool:
    return "backtrader" in _packages(value) and any(
        kind.__name__ in ("Indicator", "LineActions") for kind in type(value).__mro__
    )


def indicator_lines(indicator: Any) -> dict[str, npt.NDArray[np.float64]]:
    """Once the backtest has ended, each line's value on every bar."""
    if not hasattr(indicator.lines, "getlinealiases") or indicator.size() == 1:
        return {"": np.array(indicator.lines[0].array)}
    return {name: np.array(getattr(indicator.lines, name).array) for name in indicator.lines.getlinealiases()}
