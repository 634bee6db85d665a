"""What functions and commands have in common: they get prices, give a recording, and can be run again."""

from datetime import date

from msgspec import Struct

from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.prices.model import Fault, Prices


class ProgramEngine(Struct, frozen=True, kw_only=True):
    label: str
    symbols: tuple[str, ...] = ()  # by default, all the prices
    options: ReadingOptions = ReadingOptions()

    @property
    def runs_on_prices(self) -> bool:
        return True

    def symbols_given(self, prices: Prices) -> tuple[str, ...]:
        return tuple(sorted(self.symbols or prices.series))

    def faults(self, prices: Prices, start: date, end: date) -> list[Fault]:
        """Nothing says what a program reads of its prices, or how far back."""
        return [
            fault
            for fault in prices.refused
            if (not self.symbols or fault.symbol in self.symbols) and (fault.day or end) <= end
        ]
