"""Telling decisions from measures. Ranks, weights, picks and thresholds differ whenever the rules do."""

import math

import numpy as np

from parity_pipeline.diagnose.measures.observing import Flags, Floats
from parity_pipeline.diagnose.measures.series import is_close
from parity_pipeline.diagnose.measures.variables import Variable
from parity_pipeline.diagnose.measures.view import View

_RANKING_CALLS = ("rank", "rankdata", "argsort", "qcut")
_LONGEST_CONFIRMATION = 11  # days on which a flag was up, counted before acting on it
_MOST_ASSETS_TRIED = 30
_PROBED_DATES = 40
_LARGEST_GAIN = 50  # a larger factor makes percents, or a year


def is_decision(view: View, variable: Variable) -> bool:
    if variable.is_price or view.observation is None:
        return False
    return view.inquiry.once(("is decision", variable), lambda: _is_decision(view, variable))


def _is_decision(view: View, variable: Variable) -> bool:
    formula = view.formula(variable)
    if formula and formula.has_usual_factor:
        return False
    if formula and not variable.is_named:
        # `1.02 * average` holds a rule's parameter, but `16 * deviation` is annualised, and `total / 199` a mean.
        is_annualised = formula.family.kind == "deviation" and formula.factor > 5
        return math.isclose(formula.factor, round(formula.factor, 3), rel_tol=1e-7) and not is_annualised
    if variable.origin.is_bound and not variable.is_named:
        return True
    with np.errstate(all="ignore"):
        return any(
            test(view, variable) for test in (is_count, _is_pick, _is_threshold, _follows_a_weight, _shares_out_weights)
        )


def is_count(view: View, variable: Variable) -> bool:
    """A rank among assets, a sum of ranks, or a count of crossed thresholds. A rank in its own past is a measure."""
    site = variable.origin
    if site.calls in _RANKING_CALLS:
        return "rolling" not in site.text and "expanding" not in site.text
    values = np.unique(variable.values[np.isfinite(variable.values)])
    if site.calls == "sum" and len(values) <= _LONGEST_CONFIRMATION and (values == values.round()).all():
        return True
    earlier = [group[0].origin for group in view.by_site.values() if group[0].order < variable.order]
    has_siblings = len(view.siblings(variable)) > 1
    follows_ranking = has_siblings and any(each.calls in _RANKING_CALLS for each in earlier)
    takes_ranks = any(call in site.text for call in (".rank(axis=", ".index("))  # the second of a sorted list
    is_round = np.allclose(values, values.round(3), rtol=0, atol=1e-9)  # as a blend of ranks is
    if is_round and (takes_ranks or (follows_ranking and _recurs(variable))):
        return True
    return (follows_ranking or any(each.is_bound for each in earlier)) and moves_in_steps(variable)


def _recurs(variable: Variable) -> bool:
    values = variable.values[np.isfinite(variable.values)]
    return 2 * len(np.unique(values.round(9))) <= len(values)


def moves_in_steps(variable: Variable) -> bool:
    steps = np.diff(np.unique(variable.values[np.isfinite(variable.values)].round(9)))
    multiples = steps / steps.min(initial=np.inf)
    return bool(multiples.max(initial=0) < 1000 and (np.abs(multiples - multiples.round()) < 1e-3).all())


def _probed(values: Floats) -> "np.ndarray[tuple[int], np.dtype[np.intp]]":
    columns = np.flatnonzero(np.isfinite(values))
    return columns[:: max(len(columns) // _PROBED_DATES, 1)]


def _beside_earlier(view: View, variable: Variable) -> tuple[Floats, Floats]:
    """Its values on some dates, and those of the variables computed before it by other expressions."""
    columns, earlier = _probed(variable.values), set(_earlier(view, variable))
    is_earlier = np.array([each in earlier for each in view.variables])
    return variable.values[columns], view.table[np.ix_(is_earlier, columns)]


def _earlier(view: View, variable: Variable) -> list[Variable]:
    siblings = set(view.siblings(variable))
    return [each for each in view.variables if each.order < variable.order and each not in siblings]


def _is_pick(view: View, variable: Variable) -> bool:
    """Each value is an earlier variable's or a constant: the best of several, a cap, or a measure times a flag."""
    values, earlier = _beside_earlier(view, variable)
    is_copied = is_close(values, earlier).any(axis=0)
    return bool(is_copied.any()) and len(np.unique(values[~is_copied])) <= 2


def _is_threshold(view: View, variable: Variable) -> bool:
    """An earlier variable, give or take a round percentage or amount, as a band, a stop or a hurdle is.

    An unnamed round multiple of one, as in `0.5 + 10 * premium`, holds a rule's parameter too.
    """
    values, earlier = _beside_earlier(view, variable)
    ratios, offsets = values / earlier, values - earlier
    ratio, offset = np.abs(ratios[:, -1]).round(6), np.abs(offsets[:, -1]).round(6)
    is_gain = (ratio != 1) & (ratio < _LARGEST_GAIN) & (not variable.is_prominent and variable.origin.calls == "")
    is_band = _is_round_constant(ratios) & ((np.abs(ratios[:, -1] - 1) <= 0.5) | is_gain)
    # A ratio less 1 is a return, and a sum of ratios less their count a sum of returns: both are measures.
    is_step = np.array([not each.is_prominent for each in _earlier(view, variable)], dtype=bool)
    is_return = np.isin(offset, (0, 1, 100)) | (is_step & (offset % 1 == 0))
    return bool((is_band | (_is_round_constant(offsets) & ~is_return)).any())


def _is_round_constant(table: Floats) -> Flags:
    """For each line, passing over a few dates with no value, as where 0 is divided by 0."""
    is_same = is_close(table, table[:, -1:].round(4))
    return np.asarray((is_same | np.isnan(table)).all(axis=1) & (is_same.mean(axis=1) > 0.5))


def _follows_a_weight(view: View, variable: Variable) -> bool:
    """On many dates when a weight or the total moves, that day or the next, it is a fixed multiple of the variable."""
    is_own = view.inquiry.old_targets.columns == variable.symbol
    assets = is_own if is_own.any() and len(is_own) > _MOST_ASSETS_TRIED else slice(None)
    weights = np.column_stack([view.weights[:, assets], view.weights.sum(axis=1)])
    moves = np.where((np.abs(np.diff(weights, axis=0, prepend=0)) > 1e-9) & (weights != 0), weights, np.nan)
    # A weight with few values is a multiple of anything else with few values, so there it must be the same number.
    is_varied = 2 * (np.diff(np.sort(moves, axis=0), axis=0) > 1e-9).sum(axis=0) >= np.isfinite(moves).sum(axis=0)
    for lag in (0, 1):
        ratios = moves[lag:] / variable.values[: len(moves) - lag, None]
        ratios = np.sort(np.where(is_varied | (np.abs(ratios - 1) < 1e-9), ratios, np.nan), axis=0)
        repeats = (is_close(ratios[1:], ratios[:-1]) & np.isfinite(ratios[1:])).sum(axis=0)
        if (
            repeats
            >= np.maximum(0.3 * np.isfinite(moves[lag:] * variable.values[: len(moves) - lag, None]).sum(axis=0), 3)
        ).any():
            return True
    return False


def _shares_out_weights(view: View, variable: Variable) -> bool:
    """On most dates when the weights move, the smallest few are in proportion to it and its siblings."""
    siblings = view.siblings(variable)
    assets = view.inquiry.old_targets.columns.tolist()
    table, symbols = np.array([each.values for each in siblings]), np.array([each.symbol or "" for each in siblings])
    has_moved = np.abs(np.diff(view.weights, axis=0, prepend=0)).max(axis=1) > 1e-9
    found = []
    for column in _probed(np.where(has_moved, 1.0, np.nan))[::4]:
        weights = np.abs(view.weights[column])
        distinct, places = np.unique(weights.round(12), return_index=True)
        places = places[distinct > 0][:3]  # the largest may be capped
        if len(places) >= 2:
            values = np.abs(table[:, max(column - 1, 0) : column + 1])
            factors = [values[np.isin(symbols, ("", assets[at]))].ravel() / weights[at] for at in places]
            is_common = [is_close(factors[0][:, None], others).any(axis=1) for others in factors[1:]]
            found.append(np.all(is_common, axis=0).any())
    return bool(found) and 2 * sum(found) >= len(found)
