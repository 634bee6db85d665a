"""The cause `feature`: a measure that both sides compute differs, and giving one side the other's values helps."""

import numpy as np
import pandas as pd

from parity_pipeline.diagnose.measures.inputs import words_from_inputs
from parity_pipeline.diagnose.measures.matching import Matching, matching_of
from parity_pipeline.diagnose.measures.pairing import Pairing
from parity_pipeline.diagnose.measures.series import is_close
from parity_pipeline.diagnose.measures.substitution import MOST, Outcome, outcome_of
from parity_pipeline.diagnose.measures.variables import Variable
from parity_pipeline.diagnose.measures.view import View
from parity_pipeline.diagnose.measures.wording import located, number
from parity_pipeline.diagnose.programs import Finding, Inquiry, Measure

_LONGEST_QUOTATION = 80


def find(inquiry: Inquiry) -> Finding | None:
    matching = matching_of(inquiry)
    if matching is None or not (outcome := outcome_of(matching)).culprits:
        return None
    culprit = outcome.culprits[0]
    sentences = [*(_what_it_is(view, culprit.on(view)) for view in matching.views), _how_they_part(matching, culprit)]
    measures = tuple(_measure(view, culprit.on(view)) for view in matching.views)
    return Finding("feature", " ".join([*sentences, _effect(matching, outcome)]), measures)


def _what_it_is(view: View, variable: Variable) -> str:
    if words := view.words(variable) or words_from_inputs(view, variable):
        return f"{located(variable)} is {words}."
    text = variable.origin.text
    symbol = f", for {variable.symbol}" if variable.symbol else ""
    if variable.is_named and 0 < len(text) <= _LONGEST_QUOTATION:
        return f"{located(variable)} is `{text}`{symbol}."
    return f"The {view.side} side has {located(variable)}{symbol}."


def _how_they_part(matching: Matching, culprit: Pairing) -> str:
    old, new = culprit.old, culprit.new
    is_shared = np.isfinite(old.values) & np.isfinite(new.values)
    differs = is_shared & ~is_close(old.values, new.values)
    if new in matching.equals.get(old, ()):
        lopsided = matching.differs & (np.isfinite(old.values) != np.isfinite(new.values))
        at = int(lopsided.argmax())
        lacking = "new" if np.isfinite(old.values[at]) else "old"
        return (
            f"They agree where both have a value, but the {lacking} side has none on "
            f"{matching.old.dates[at]:%Y-%m-%d}: look at the warm-up (min_periods) and at missing prices."
        )
    at = int(differs.argmax())
    digits = 6 if number(old.values[at]) != number(new.values[at]) else 9
    verb = "first part" if matching.old.rows.start == 0 else "differ"
    values = f"{number(old.values[at], digits)} against {number(new.values[at], digits)}"
    ratios = new.values[is_shared & (old.values != 0)] / old.values[is_shared & (old.values != 0)]
    is_multiple = len(ratios) > 3 and is_close(ratios[:1], ratios).all()
    multiple = f", and the new is always {ratios[0]:.5g} times the old" if is_multiple else ""
    return f"They {verb} on {matching.old.dates[at]:%Y-%m-%d} ({values}){multiple}."


def _effect(matching: Matching, outcome: Outcome) -> str:
    what = "the same values"
    if len(outcome.culprits) > 1:
        other = outcome.culprits[1]
        names = " against ".join(dict.fromkeys(f"`{each.name}`" for each in (other.old, other.new)))
        what += f" here and in {names}" + (", among others" if len(outcome.culprits) > 2 else "")
    dates = matching.old.dates
    span = (
        "" if len(dates) == len(matching.old.inquiry.prices) else f" from {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}"
    )
    if outcome.removed == 1:
        begun = (
            " once both have begun"
            if matching.old.inquiry.differing[0] < dates[matching.counts][0] and not span
            else ""
        )
        return f"Given {what}, the targets agree{span}{begun}."
    rest = "" if outcome.removed >= MOST else "; something else differs too"
    return f"Given {what}, {int(100 * outcome.removed)}% of the mismatched dates{span} agree{rest}."


def _measure(view: View, variable: Variable) -> Measure:
    values = pd.Series(variable.values, index=view.dates).dropna()
    return Measure(variable.name, variable.place, values, view.words(variable))
