"""The cause `rules`: the measures that both sides compute agree, so the decision taken from them differs."""

import numpy as np

from parity_pipeline.diagnose.measures.decisions import is_decision
from parity_pipeline.diagnose.measures.dependence import Dependence, is_building_block
from parity_pipeline.diagnose.measures.matching import LONGEST_LAG, Matching, matching_of
from parity_pipeline.diagnose.measures.pairing import Pairing, pairings, with_siblings
from parity_pipeline.diagnose.measures.series import are_equal, correlations
from parity_pipeline.diagnose.measures.substitution import outcome_of
from parity_pipeline.diagnose.measures.summary import leading_measures
from parity_pipeline.diagnose.measures.variables import Variable
from parity_pipeline.diagnose.measures.view import View
from parity_pipeline.diagnose.measures.wording import differing_assets, located, number, weights_on, with_value
from parity_pipeline.diagnose.programs import Finding, Inquiry

_MOST_MEASURES_TOLD = 3
_MOST_SIBLINGS_CHECKED = 20
_ALIKE = 0.9  # a correlation from which one measure may be the other's, gone wrong


def find(inquiry: Inquiry) -> Finding | None:
    matching = matching_of(inquiry)
    if matching is None or (outcome := outcome_of(matching)).culprits or outcome.is_doubtful:
        return None
    shared = _shared(matching)
    if not shared or _keep_other_schedules(matching):
        return None
    dependences = {view: Dependence(matching, view, shared) for view in matching.views}
    unsettled = [view for view, dependence in dependences.items() if not dependence.is_only_on_shared(besides=[])]
    if not unsettled:
        return _finding(matching, shared, note="")
    if len(unsettled) == 1 and (note := _extra_measure(matching, unsettled[0], dependences[unsettled[0]])):
        return _finding(matching, shared, note)
    return None


def _shared(matching: Matching) -> set[Variable]:
    """The measures that agree, in the same units or others. There are none if one lacks values where it counts."""
    shared: set[Variable] = set()
    for view in matching.views:
        for group in view.by_site.values():
            equal = [each for each in group if each in matching.equals and not each.is_price]
            if equal and not is_decision(view, equal[0]):
                # What is a measure on one side is one on the other, however it was arrived at there.
                shared.update(equal, *(matching.equals[each] for each in equal))
    for pairing in pairings(matching):
        if pairing.new in matching.equals.get(pairing.old, ()):
            return set()
        if _are_equivalent(matching, pairing, pairing.old, pairing.new):
            pairs = with_siblings(matching, pairing)
            is_many = len(pairs) > _MOST_SIBLINGS_CHECKED
            shared |= {each for pair in pairs if is_many or _are_equivalent(matching, pairing, *pair) for each in pair}
        elif _part_with_the_targets(matching, pairing.old, pairing.new):
            shared |= {pairing.old, pairing.new}
    return shared


def _are_equivalent(matching: Matching, pairing: Pairing, old: Variable, new: Variable) -> bool:
    """In other units, or a bar apart: one side may delay the measure where the other delays the decision."""
    one, other = matching.old.formula(old), matching.new.formula(new)
    if one is None or other is None:
        return False
    is_cleared = pairing in outcome_of(matching).cleared
    return one.differs_only_in_units(other) or (one.differs_only_in_shift(other) and is_cleared)


def _part_with_the_targets(matching: Matching, old: Variable, new: Variable) -> bool:
    """As the high since entry does: it agrees until the decisions differ, and so is their effect."""
    until = slice(0, matching.first_difference + 1)
    are_known = matching.old.formula(old) or matching.new.formula(new)
    return not are_known and len(np.unique(old.values[until])) > 3 and are_equal(old.values[until], new.values[until])


def _keep_other_schedules(matching: Matching) -> bool:
    """Two sides that decide alike on different dates differ in no rule."""
    dates = [view.observation.row_dates for view in matching.views if view.observation]
    if len(dates) < 2 or max(map(len, dates)) > len(matching.old.inquiry.old_targets) / 2:
        return False
    return 2 * len(dates[0].intersection(dates[1])) < min(map(len, dates))


def _extra_measure(matching: Matching, view: View, dependence: Dependence) -> str | None:
    """A sentence if this side has a condition of its own, on a measure like none of the other's."""
    extra = [each for each in dependence.own_measures if each.is_compared]
    others = [each.values for each in matching.other(view).variables if not each.is_price]
    if not extra or not others:
        return None
    likeness = np.abs(correlations(np.array([each.values for each in extra]), np.array(others)))
    if likeness.max() >= _ALIKE or not dependence.is_only_on_shared(besides=extra):
        return None
    words = view.words(extra[0])
    return f" Only the {view.side} side also tests {located(extra[0])}{f', {words}' if words else ''}."


def _finding(matching: Matching, shared: set[Variable], note: str) -> Finding:
    inquiry, first = matching.old.inquiry, matching.first_difference
    day = matching.old.dates[first]
    assets = differing_assets(inquiry.old_targets, inquiry.new_targets, day)
    old, new = (weights_on(targets[assets], day) for targets in (inquiry.old_targets, inquiry.new_targets))
    gaps = ", ".join(f"{asset} {old[at]:.6g} against {new[at]:.6g}" for at, asset in enumerate(assets))
    text = (
        "The measures that both sides compute agree, so the rule differs: a threshold, an operator, a ranking or a tie."
        f"{note} The targets first part on {day:%Y-%m-%d} (old against new: {gaps})."
    )
    shared = shared | {each for each in matching.old.variables if each.is_price}
    for column in range(first, max(first - LONGEST_LAG, 0) - 1, -1):
        if measures := leading_measures(matching.old, column, assets, among=shared):
            when = "On that date" if column == first else f"On {matching.old.dates[column]:%Y-%m-%d}"
            return Finding("rules", f"{text} {when}: {_values(matching, measures, column)}.")
    return Finding("rules", text)


def _values(matching: Matching, measures: list[Variable], column: int) -> str:
    """The leading measure of a few assets, or else the few measures that are compared or have a name."""
    view = matching.old
    siblings = [each for each in measures if each.origin is measures[0].origin and each.symbol and not each.is_price]
    if len(siblings) > 1:
        values = ", ".join(f"{number(each.values[column])} for {each.symbol}" for each in siblings)
        return f"{located(siblings[0])} is {values}"
    plain = [each for each in measures if each.is_compared or (each.is_named and view.formula(each))]
    told = [each for each in plain if each.is_price or not is_building_block(view, each)] or measures[:1]
    return "; ".join(with_value(view, each, column) for each in told[:_MOST_MEASURES_TOLD])
