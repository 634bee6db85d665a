"""The few measures that best show a side's state on one date."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from parity_pipeline.diagnose.measures.decisions import is_decision
from parity_pipeline.diagnose.measures.variables import Variable
from parity_pipeline.diagnose.measures.view import View
from parity_pipeline.diagnose.measures.wording import differing_assets, with_value

_MOST_LINES = 8
_MOST_SIBLINGS = 3
_MOST_EXPRESSIONS = 30


def lines_for(view: View, day: pd.Timestamp) -> list[str]:
    last = int(view.dates.searchsorted(day, side="right")) - 1
    is_measure = [not each.is_price for each in view.variables]
    computed = np.flatnonzero(np.isfinite(view.table[is_measure, : last + 1]).any(axis=0))
    if not len(computed):
        return []
    column, inquiry = int(computed[-1]), view.inquiry
    held = inquiry.old_targets.columns[np.argsort(-np.abs(view.weights[last]), kind="stable")[:_MOST_SIBLINGS]]
    assets = [*differing_assets(inquiry.old_targets, inquiry.new_targets, day), *held]
    measures = leading_measures(view, column, assets)
    when = "" if view.dates[column] == day else f" (on {view.dates[column]:%Y-%m-%d})"
    named = [each for each in measures if each.is_prominent] or measures
    return [with_value(view, each, column) + when for each in named[:_MOST_LINES]]


def leading_measures(
    view: View, column: int, assets: Sequence[str], among: Collection[Variable] | None = None
) -> list[Variable]:
    """Those with a value on that date, the compared and well known first. Of many symbols, `assets` are preferred."""
    chosen: list[Variable] = []
    for group in list(view.by_site.values())[-_MOST_EXPRESSIONS:]:
        group = [each for each in group if np.isfinite(each.values[column]) and (among is None or each in among)]
        group.sort(key=lambda each: assets.index(each.symbol) if each.symbol in assets else len(assets))
        chosen += [each for each in group if each.is_compared or not each.is_price][:_MOST_SIBLINGS]

    def obscurity(variable: Variable) -> tuple[bool, ...]:
        formula = view.formula(variable)
        is_block = bool(formula and formula.is_building_block)
        is_step = not variable.is_prominent
        return is_block and not variable.is_price, is_step, not variable.is_compared, formula is None, variable.is_price

    chosen = [each for each in chosen if not is_decision(view, each)]
    return sorted(chosen, key=obscurity)
