"""Testing that a side's targets depend on past prices only through the measures that both sides share."""

from functools import cached_property

import numpy as np
import pandas as pd

from parity_pipeline.diagnose.measures.decisions import is_count, is_decision, moves_in_steps
from parity_pipeline.diagnose.measures.matching import LONGEST_LAG, Matching
from parity_pipeline.diagnose.measures.observing import Flags, Replacement, observe
from parity_pipeline.diagnose.measures.series import is_close
from parity_pipeline.diagnose.measures.variables import Variable
from parity_pipeline.diagnose.measures.view import View

_PROBED_DATES = 40
_SESSIONS_BETWEEN_PROBES = 12


class Dependence:
    def __init__(self, matching: Matching, view: View, shared: set[Variable]) -> None:
        self._matching, self._view = matching, view
        self._shared = [each for each in view.variables if each in shared or each.is_price]
        self._own = [each for each in view.variables if each not in shared and not each.is_price]
        self._same_day = self._worked_out_on_the_day() if self._own and view.observation else set()

    @cached_property
    def own_measures(self) -> list[Variable]:
        """The variables with no equal on the other side that look back over the prices, and are no decisions."""
        view, other = self._view, self._matching.other(self._view)
        other_counts = any(is_count(other, group[0]) for group in other.by_site.values())
        by_origin: dict[str, list[Variable]] = {}
        for variable in self._own:
            if variable not in self._same_day:
                by_origin.setdefault(variable.origin.id, []).append(variable)
        return [
            variable
            for group in by_origin.values()
            if not is_decision(view, group[0]) and not (other_counts and moves_in_steps(group[0]))
            for variable in group
        ]

    def is_only_on_shared(self, besides: list[Variable]) -> bool:
        """Whether the targets stay as they were on other prices, with those measures held at their values."""
        view = self._view
        if view.observation is None:
            return set(self._own) <= set(besides)
        replacements: list[Replacement] = []
        for variable in (*self._shared, *self._same_day, *besides):
            # Held everywhere, closes and daily returns would also hold any measure made from them.
            replacements += variable.pinned(only_where_compared=is_building_block(view, variable))
        for variable in set(self.own_measures) - set(besides):
            values = variable.values.copy()
            values[np.isfinite(values)] = values[np.isfinite(values)][::-1]  # so that any use of it shows
            replacements += variable.replaced_by(values)
        prices = _disturbed(view, np.ones(len(view.rows), dtype=bool))
        seen = observe(view.program, prices, view.rows, replacements=replacements, is_recording=False)
        if seen is None:
            return False
        changed = self._matching.mismatches(seen.targets, view)
        return not changed[self._matching.differs].any() and changed.mean() < 0.01

    def _worked_out_on_the_day(self) -> set[Variable]:
        """Those that keep their values on a few dates, when only those dates keep their prices and shared measures."""
        view, probes = self._view, self._probes()
        is_kept = np.zeros(len(view.rows), dtype=bool)
        for probe in probes:
            is_kept[max(probe - LONGEST_LAG, 0) : probe + 1] = True
        replacements = [each for variable in self._shared if not variable.is_price for each in variable.pinned(is_kept)]
        seen = observe(view.program, _disturbed(view, ~is_kept), view.rows, replacements=replacements)
        slots = {slot.key: slot for slot in seen.slots} if seen else {}
        is_unchanged: dict[Variable, bool] = {}
        for variable in self._own:
            if slot := slots.get(variable.main.key):
                columns = np.where(variable.main.is_dated[probes], probes, probes - 1)
                before, after = variable.values[columns], slot.values[columns]
                is_shared = np.isfinite(before) & np.isfinite(after)
                if len(np.unique(before[is_shared])) > 1:
                    is_unchanged[variable] = bool(is_close(before, after)[is_shared].all())
        # One with too few values to tell goes with the others from its expression.
        verdicts = {(variable.origin.id, verdict) for variable, verdict in is_unchanged.items()}
        return {
            each
            for each in self._own
            if is_unchanged.get(each, (each.origin.id, True) in verdicts and (each.origin.id, False) not in verdicts)
        }

    def _probes(self) -> "np.ndarray[tuple[int], np.dtype[np.intp]]":
        """Dates on which a target changes, for which a loop over rebalance dates has values; then any others."""
        view = self._view
        moves = np.flatnonzero(np.abs(np.diff(view.weights, axis=0, prepend=0)).max(axis=1) > 1e-9)
        fullest = np.argsort(-np.isfinite(view.table).sum(axis=0), kind="stable")
        probes: list[int] = []
        for column in (*moves[:: max(len(moves) // _PROBED_DATES, 1)], *fullest[::7]):
            if len(probes) < _PROBED_DATES and all(abs(column - each) >= _SESSIONS_BETWEEN_PROBES for each in probes):
                probes.append(column)
        return np.array(probes)


def is_building_block(view: View, variable: Variable) -> bool:
    if variable.is_price:
        return True
    siblings = view.siblings(variable)
    formula = view.formula(siblings[0] if all(each.symbol for each in siblings[:20]) else variable)
    return bool(formula and formula.is_building_block)


def _disturbed(view: View, is_changed: Flags) -> pd.DataFrame:
    prices = view.prices
    factors = np.ones(prices.shape)
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, (len(view.rows), prices.shape[1]))
    factors[view.rows.start : view.rows.stop] += noise * is_changed[:, None]
    return prices * factors
