"""The few measures that best show a side's state on one date."""

from collections.abc import Collection, Sequence

import numpy as np

from parity_pipeline.diagnose.measures.decisions import is_decision
from parity_pipeline.diagnose.measures.variables import Variable
from parity_pipeline.diagnose.measures.view import View

_MOST_SIBLINGS = 3
_MOST_EXPRESSIONS = 30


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
        is_block = bool(formula and formula.is_building_block) and not variable.is_compared
        return is_block, not (variable.is_named or variable.is_compared), not (formula or variable.is_compared)

    chosen = [each for each in chosen if not is_decision(view, each)]
    return sorted(chosen, key=lambda each: (obscurity(each), each.is_price, not each.is_named))
