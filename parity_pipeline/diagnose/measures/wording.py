"""Variables and their values, in words."""

import numpy as np
import pandas as pd

from parity_pipeline.diagnose.measures.observing import Floats
from parity_pipeline.diagnose.measures.variables import Variable
from parity_pipeline.diagnose.measures.view import View

_MOST_ASSETS = 3


def located(variable: Variable) -> str:
    return f"`{variable.name}` ({variable.place})"


def with_value(view: View, variable: Variable, column: int) -> str:
    """As in "`rsi` (research.py:9) = 52.3, RSI(14) of SPY"."""
    words = view.words(variable) or (variable.symbol and f"for {variable.symbol}")
    return f"{located(variable)} = {number(variable.values[column])}" + (f", {words}" if words else "")


def number(value: float, digits: int = 6) -> str:
    return f"{value:.{digits}g}" if np.isfinite(value) else "no value"


def weights_on(targets: pd.DataFrame, day: pd.Timestamp) -> Floats:
    return np.asarray(targets.reindex([day], fill_value=0.0), dtype=np.float64).ravel()


def differing_assets(old: pd.DataFrame, new: pd.DataFrame, day: pd.Timestamp) -> list[str]:
    """The few that differ most on `day`."""
    gaps = np.abs(weights_on(old, day) - weights_on(new, day)).round(9)
    return [str(old.columns[at]) for at in np.argsort(-gaps, kind="stable")[:_MOST_ASSETS] if gaps[at]]
