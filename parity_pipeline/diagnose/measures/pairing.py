"""Guessing which variable of one side stands for which of the other. Substitution then tests each guess."""

import math
from dataclasses import dataclass

import numpy as np

from parity_pipeline.diagnose.formulas.formula import Formula
from parity_pipeline.diagnose.measures.decisions import is_decision
from parity_pipeline.diagnose.measures.matching import Matching
from parity_pipeline.diagnose.measures.series import SeriesIndex, are_equal, correlations
from parity_pipeline.diagnose.measures.variables import Variable
from parity_pipeline.diagnose.measures.view import View

_RELATED, _ALIKE = 0.3, 0.7  # correlations
_FEWEST_VALUES = 5
_SYMBOLS_TRIED, _CLOSES_TRIED = 2, 4  # of one expression
_UNLABELLED_TRIED = 12  # an array's columns, among which the other side's few symbols must be found
_MOST_REPRESENTATIVES = 80


@dataclass(frozen=True, eq=False)
class Pairing:
    old: Variable
    new: Variable
    doubt: float  # the lowest is tried first
    is_same_kind: bool  # both are known formulas of one kind, such as two averages
    are_both_unmatched: bool
    differs_only_in_units: bool = False
    differs_only_in_shift: bool = False
    is_alike: bool = False  # they move together closely

    def on(self, view: View) -> Variable:
        return self.old if view.side == "old" else self.new


def pairings(matching: Matching) -> list[Pairing]:
    """Likeliest first, and one for each two uses of expressions."""
    return matching.old.inquiry.once("pairings", lambda: _ranked(matching))


def _ranked(matching: Matching) -> list[Pairing]:
    olds, news = (_representatives(matching, view) for view in matching.views)
    if not olds or not news:
        return []
    likeness = np.abs(correlations(np.array([each.values for each in olds]), np.array([each.values for each in news])))
    found = [
        pairing
        for old, line in zip(olds, likeness, strict=True)
        for new, correlation in zip(news, line, strict=True)
        if (pairing := _pairing(matching, old, new, correlation))
    ]
    best: dict[object, Pairing] = {}
    for pairing in sorted(found, key=lambda each: (round(each.doubt, 2), each.old.order, each.new.order)):
        best.setdefault(tuple(_use(view, pairing.on(view)) for view in matching.views), pairing)
    return list(best.values())


def _use(view: View, variable: Variable) -> tuple[str, int | None]:
    """A helper may serve for several periods, which are different measures, and for many symbols, which are not."""
    formula = view.formula(variable)
    return variable.origin.id, formula.period if formula else None


def _representatives(matching: Matching, view: View) -> list[Variable]:
    """A few measures from each expression: unmatched ones, of the assets that differ most, come first."""
    gaps = np.abs(matching.old.weights - matching.new.weights).sum(axis=0)
    gap_of = dict(zip(view.inquiry.old_targets.columns, gaps, strict=True))

    def innocence(variable: Variable) -> tuple[bool, bool, float]:
        return variable in matching.equals, not matching.is_unmatched(variable), -gap_of.get(variable.symbol or "", 0)

    chosen: list[Variable] = []
    for group in view.by_site.values():
        most = _SYMBOLS_TRIED if all(each.symbol for each in group) else _UNLABELLED_TRIED
        usable = [each for each in group if np.count_nonzero(np.isfinite(each.values)) >= _FEWEST_VALUES]
        chosen += sorted(usable, key=innocence)[: _CLOSES_TRIED if group[0].is_price else most]
    chosen.sort(key=lambda each: not each.is_prominent)
    return [each for each in chosen[:_MOST_REPRESENTATIVES] if not is_decision(view, each)]


def _pairing(matching: Matching, old: Variable, new: Variable, correlation: float) -> Pairing | None:
    one, other = matching.old.formula(old), matching.new.formula(new)
    has_block = any(formula and formula.is_building_block for formula in (one, other))
    if new in matching.equals.get(old, ()):
        if not matching.lacks_values(old, new):
            return None
        return Pairing(old, new, doubt=-1 + has_block, is_same_kind=True, are_both_unmatched=False)
    unmatched = matching.is_unmatched(old) + matching.is_unmatched(new)
    is_same_kind = _are_same_kind(one, other) and not _is_step(old, one) and not _is_step(new, other)
    is_plausible = is_same_kind or correlation >= _RELATED or (old.is_compared and new.is_compared)
    if not unmatched or not is_plausible or (unmatched == 1 and _is_used_beside_the_other(matching, old, new)):
        return None
    doubt = math.log10(1.00001 - correlation) / 10 + 1.0 * (not is_same_kind) + 0.4 * (unmatched == 1)
    doubt += _doubt_of_one(matching, old, one) + _doubt_of_one(matching, new, other)
    doubt += _doubt_of_both(old, one, new, other) - 0.05 * (old.main.label == new.main.label)
    return Pairing(
        old,
        new,
        doubt,
        is_same_kind=is_same_kind and not has_block,
        are_both_unmatched=unmatched == 2,
        differs_only_in_units=bool(one and other and one.differs_only_in_units(other)),
        differs_only_in_shift=bool(one and other and one.differs_only_in_shift(other)),
        is_alike=correlation >= _ALIKE,
    )


# The amounts of doubt only order the guesses, and so decide which of several true ones is told.
def _doubt_of_one(matching: Matching, variable: Variable, formula: Formula | None) -> float:
    doubt = 0.3 * (not variable.is_named) + 0.15 * (not variable.is_compared) + 0.2 * (variable in matching.equals)
    return doubt + (0.4 * formula.is_building_block + 0.2 * (formula.family.form == "base") if formula else 0)


def _doubt_of_both(old: Variable, one: Formula | None, new: Variable, other: Formula | None) -> float:
    symbols = {one.symbol if one else old.symbol, other.symbol if other else new.symbol} - {None}
    doubt = 0.3 * (len(symbols) > 1)
    if one and other:
        doubt += 0.2 * (one.shift != other.shift) - 0.2 * (_are_same_kind(one, other) and one.period == other.period)
    return doubt


def _is_step(variable: Variable, formula: Formula | None) -> bool:
    """As a sum of squares is, on the way to a deviation."""
    return bool(formula and not formula.has_usual_factor and not variable.is_named)


def _is_used_beside_the_other(matching: Matching, old: Variable, new: Variable) -> bool:
    """A side that tests the matched variable too has no mistaken version of it, though swapping might undo a rule."""
    view, own, matched = (matching.old, old, new) if matching.is_unmatched(old) else (matching.new, new, old)
    if any(each.is_compared for each in matching.equals.get(matched, ())):
        return True
    # Testing the sign of `line - trigger` is testing one against the other.
    rest = matched.values - own.values
    return own.is_compared and any(
        view.variables[line] in matching.equals and are_equal(rest, view.table[line])
        for line in SeriesIndex(view.table).near(rest)
    )


def _are_same_kind(one: Formula | None, other: Formula | None) -> bool:
    if one is None or other is None:
        return False
    return one.family.kind == other.family.kind and one.is_building_block == other.is_building_block


def with_siblings(matching: Matching, pairing: Pairing) -> list[tuple[Variable, Variable]]:
    """The pairing, and the like for each other symbol or period that the two expressions are used for."""
    olds, news = (
        [each for each in view.siblings(pairing.on(view)) if each is not pairing.on(view)] for view in matching.views
    )
    pairs = [(pairing.old, pairing.new)]
    if not olds or not news or (pairing.old.is_price and pairing.new.is_price):
        return pairs
    likeness = np.abs(correlations(np.array([each.values for each in olds]), np.array([each.values for each in news])))
    old_symbols, new_symbols = _symbols(matching.old, olds), _symbols(matching.new, news)
    likeness += (old_symbols[:, None] == new_symbols[None, :]) & (old_symbols != "")[:, None]
    if pairing.old.main.label == pairing.new.main.label and not pairing.old.symbol:
        # Places in an array suggest little, but are all there is for the entries of a matrix.
        likeness += 0.1 * np.equal.outer([each.main.label for each in olds], [each.main.label for each in news])
    for _ in range(min(likeness.shape)):
        old, new = np.unravel_index(likeness.argmax(), likeness.shape)
        likeness[old, :] = likeness[:, new] = -1
        pairs.append((olds[old], news[new]))
    return pairs


def _symbols(view: View, variables: list[Variable]) -> "np.ndarray[tuple[int], np.dtype[np.str_]]":
    def symbol(variable: Variable) -> str:
        formula = view.formula(variable) if len(variables) < 12 and not variable.symbol else None
        return formula.symbol if formula else variable.symbol or ""

    return np.array([symbol(each) for each in variables])
