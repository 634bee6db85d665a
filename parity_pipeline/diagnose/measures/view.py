"""All that was seen of one side, on the sessions that are looked at."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from parity_pipeline.diagnose.formulas.formula import Formula
from parity_pipeline.diagnose.formulas.recognition import Recogniser
from parity_pipeline.diagnose.measures.observing import Floats, Observation, Site, Slot, observe
from parity_pipeline.diagnose.measures.variables import Variable, variables_in

if TYPE_CHECKING:
    from parity_pipeline.diagnose.programs import Inquiry, Program, Side

# With many symbols only some sessions are looked at, so that time and memory stay bounded.
_MOST_PRICES = 100_000
_FEWEST_SESSIONS = 200
_SESSIONS_AFTER = 70  # are run too, so that the last of those looked at is not taken for a quarter's end
_MOST_SYMBOLS_TRIED = 12
_FEWEST_TO_STAND_FOR_OTHERS = 8


def rows_around(inquiry: "Inquiry", day: pd.Timestamp) -> range:
    """The rows of the prices that are looked at: all of them, or a stretch that starts a little before `day`."""
    sessions, symbols = inquiry.prices.shape
    count = min(max(_MOST_PRICES // max(symbols, 1), _FEWEST_SESSIONS), sessions)
    start = min(max(int(inquiry.prices.index.searchsorted(day)) - count // 10, 0), sessions - count)
    return range(start, start + count)


@dataclass(frozen=True, eq=False)
class View:
    inquiry: "Inquiry"
    side: "Side"
    rows: range
    variables: list[Variable]
    observation: Observation | None  # None for a side whose measures were given
    _formulas: dict[Variable, Formula | None] = field(default_factory=dict)

    @property
    def program(self) -> "Program":
        return self.inquiry.program(self.side)

    @property
    def prices(self) -> pd.DataFrame:
        return _prices_for(self.inquiry, self.rows)

    @cached_property
    def dates(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.inquiry.prices.index[self.rows.start : self.rows.stop])

    @cached_property
    def weights(self) -> Floats:
        return self.inquiry.targets(self.side).reindex(self.dates, fill_value=0.0).to_numpy(float)

    @cached_property
    def table(self) -> Floats:
        return np.array([variable.values for variable in self.variables]).reshape(-1, len(self.rows))

    @cached_property
    def by_site(self) -> dict[str, list[Variable]]:
        groups: dict[str, list[Variable]] = {}
        for variable in self.variables:
            groups.setdefault("prices" if variable.is_price else variable.origin.id, []).append(variable)
        for group in groups.values():  # the first stands for the rest, so it must have values enough
            group.sort(key=lambda each: np.count_nonzero(np.isfinite(each.values)) < _FEWEST_TO_STAND_FOR_OTHERS)
        return groups

    def closes(self, symbol: str) -> Floats:
        return np.asarray(self.inquiry.prices[symbol], dtype=np.float64)[self.rows.start : self.rows.stop]

    def siblings(self, variable: Variable) -> list[Variable]:
        """The variables that come from the same expression: usually the same measure of each symbol."""
        return self.by_site["prices" if variable.is_price else variable.origin.id]

    def formula(self, variable: Variable) -> Formula | None:
        if variable not in self._formulas:
            symbols = self._likely_symbols(variable)
            self._formulas[variable] = self._recogniser.recognise(np.array(self.rows), variable.values, symbols)
        return self._formulas[variable]

    def words(self, variable: Variable) -> str | None:
        formula = self.formula(variable)
        return variable.given_formula or (formula.words if formula else None)

    def _likely_symbols(self, variable: Variable) -> list[str]:
        if variable.is_price or (
            variable.symbol and "#" not in variable.main.label and len(self.siblings(variable)) > 1
        ):
            return [variable.symbol or ""]
        taken = self.by_site.get("prices", [])
        if len(taken) > _MOST_SYMBOLS_TRIED:
            taken = [each for each in taken if each.is_singled_out]
        symbols = [each.symbol for each in taken] or self.inquiry.prices.columns.tolist()
        return list(dict.fromkeys(filter(None, [variable.symbol, *symbols[:_MOST_SYMBOLS_TRIED]])))

    @property
    def numbers(self) -> set[int]:
        """The whole numbers in its code or its measures' names, among which periods are sought."""
        if self.observation:
            return set(self.observation.numbers)
        words = " ".join(f"{each.name} {each.formula}" for each in self.program.measures)
        digits = "".join(letter if letter.isdecimal() else " " for letter in words).split()
        return {int(number) for number in digits if len(number) < 4}

    @cached_property
    def _recogniser(self) -> Recogniser:
        return Recogniser(self.prices, self.numbers)


def view_of(inquiry: "Inquiry", side: "Side", rows: range) -> View | None:
    """None if the side has no measures to show, or gave other targets while it was watched."""
    return inquiry.once(("view", side, rows), lambda: _look(inquiry, side, rows))


def _prices_for(inquiry: "Inquiry", rows: range) -> pd.DataFrame:
    return inquiry.prices.iloc[: rows.stop + _SESSIONS_AFTER]


def _look(inquiry: "Inquiry", side: "Side", rows: range) -> View | None:
    program, prices = inquiry.program(side), inquiry.prices.iloc[rows.start : rows.stop]
    if program.function is None:
        given = []
        for order, measure in enumerate(program.measures):
            values = np.asarray(measure.values.reindex(prices.index), dtype=np.float64)
            site = Site(id=f"given {order}", place=measure.place, name=measure.name, is_compared=True)
            slot = Slot(site, track="", label="", width=1, values=values, is_dated=np.isfinite(values))
            found = variables_in([slot], prices.to_numpy(float).T, prices.columns.tolist())
            given += [Variable([slot], order, each.symbol, each.is_price, measure.formula) for each in found]
        return View(inquiry, side, rows, given, None) if given else None
    observation = observe(program, _prices_for(inquiry, rows), rows)
    if observation is None or inquiry.mismatches(observation.targets, side, prices.index).any():
        return None
    variables = variables_in(observation.slots, prices.to_numpy(float).T, prices.columns.tolist())
    return View(inquiry, side, rows, variables, observation)
