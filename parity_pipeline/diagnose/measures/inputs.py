"""Naming a formula that is taken of another variable, as a signal line is of the MACD or a z-score of a spread."""

import numpy as np
import pandas as pd

from parity_pipeline.diagnose.formulas.recognition import Recogniser
from parity_pipeline.diagnose.measures.observing import Floats
from parity_pipeline.diagnose.measures.variables import Variable
from parity_pipeline.diagnose.measures.view import View

_MOST_INPUTS_TRIED = 10
_KINDS = ("average", "deviation", "z-score", "rsi", "high", "low")  # the rest hold of any series and its multiples


def words_from_inputs(view: View, variable: Variable) -> str | None:
    """As in "the 9-bar simple moving average (SMA) of `macd`"."""
    inputs = _daily_inputs(view, variable)
    if not inputs:
        return None
    recogniser = Recogniser(pd.DataFrame(inputs, index=view.dates), view.numbers)
    formula = recogniser.recognise(np.arange(len(view.dates)), variable.values, list(inputs))
    if formula is None or formula.family.kind not in _KINDS or formula.period == 1:
        return None
    words = formula.words.replace("'s closes", "").replace("first close", "first value")
    return f"{words}, for {variable.symbol}" if variable.symbol else words


def _daily_inputs(view: View, variable: Variable) -> dict[str, Floats]:
    """The values of the few variables computed last before it, by their quoted names."""
    earlier = [
        each
        for each in view.variables
        if each.order < variable.order
        and not each.is_price
        and each.symbol in (None, variable.symbol)
        and 2 * np.isfinite(each.values).sum() > len(view.dates)
    ]
    earlier.sort(key=lambda each: (not each.is_named, -each.order))
    inputs: dict[str, Floats] = {}
    for each in earlier[:_MOST_INPUTS_TRIED]:
        inputs.setdefault(f"`{each.name}`", each.values)
    return inputs
