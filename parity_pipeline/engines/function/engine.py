"""A function as one side of a pair."""

from collections.abc import Callable
from datetime import date
from functools import cache

import pandas as pd

from parity_pipeline.engines.function.interface import Function
from parity_pipeline.engines.market import DateRange, Market
from parity_pipeline.engines.program import ProgramEngine
from parity_pipeline.engines.recording.placing import place
from parity_pipeline.engines.recording.reading import read_recording
from parity_pipeline.targets import Targets


class FunctionEngine(ProgramEngine, frozen=True, kw_only=True):
    function: Function

    @property
    def digest(self) -> str:
        return self.function.digest

    def run(self, market: Market, date_range: DateRange) -> Targets:
        return self.read(self.function.call(self.closes(market, date_range)), market, date_range)

    def closes(self, market: Market, date_range: DateRange) -> pd.DataFrame:
        """The prices of which the function gets a copy."""
        return market.shared(_closes)(self.symbols_given(market.prices), date_range.end)

    def read(self, result: pd.DataFrame, market: Market, date_range: DateRange) -> Targets:
        recording = read_recording(result, f"the result of {self.label}", self.options)
        notes = result.attrs.get("notes")
        notes = tuple(map(str, notes)) if isinstance(notes, list | tuple) else ()
        return place(recording, market, date_range, self.options, notes)


def _closes(market: Market) -> Callable[[tuple[str, ...], date], pd.DataFrame]:
    return cache(market.closes)
