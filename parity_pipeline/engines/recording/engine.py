"""A recording as one side of a pair."""

import hashlib
from datetime import date

from msgspec import Struct

from parity_pipeline.engines.market import DateRange, Market
from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.engines.recording.placing import place
from parity_pipeline.engines.recording.reading import Recording
from parity_pipeline.io.files import File
from parity_pipeline.prices.model import Fault, Prices
from parity_pipeline.targets import Targets


class RecordingEngine(Struct, frozen=True, kw_only=True):
    label: str
    recording: Recording
    options: ReadingOptions
    file: File | None  # None for a DataFrame

    @property
    def digest(self) -> str:
        """Of the file, or of what was read from the DataFrame."""
        if self.file:
            return self.file.sha256
        recording = self.recording
        digest = hashlib.sha256(repr(recording.allocations.assets).encode())
        for part in (recording.dates, recording.allocations.weights, recording.rows, recording.rebalances):
            digest.update(b"" if part is None else part.tobytes())
        return digest.hexdigest()

    @property
    def runs_on_prices(self) -> bool:
        return False

    @property
    def symbols(self) -> tuple[str, ...]:
        return ()

    def faults(self, prices: Prices, start: date, end: date) -> list[Fault]:
        return []

    def run(self, market: Market, date_range: DateRange) -> Targets:
        return place(self.recording, market, date_range, self.options)
