"""An engine that runs as a command: one JSON request on stdin, a recording on stdout."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import msgspec

from parity_pipeline.engines.market import DateRange, Market
from parity_pipeline.engines.processes import read_command
from parity_pipeline.engines.program import ProgramEngine
from parity_pipeline.engines.recording.placing import place
from parity_pipeline.engines.recording.reading import Recording, read_recording
from parity_pipeline.io.files import File
from parity_pipeline.targets import Targets

PROTOCOL = 1


class CommandEngine(ProgramEngine, frozen=True, kw_only=True):
    arguments: tuple[str, ...]
    timeout: float
    folder: Path
    environment: Mapping[str, str] | None = None  # by default, ours
    role: str  # the request's `engine`
    pair_name: str
    strategy: bytes = b"null"  # JSON, handed on as it is
    asset_names: Mapping[str, str] = {}  # for ids that do not spell their asset

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.arguments) + self.strategy).hexdigest()

    def run(self, market: Market, date_range: DateRange) -> Targets:
        recording = read_command(
            self.arguments,
            self._read,
            label=f"{self.label} ({' '.join(self.arguments)[:200]})",
            folder=self.folder,
            stdin=self._request(market, date_range),
            timeout=self.timeout,
            environment=self.environment,
        )
        return place(recording, market, date_range, self.options)

    def _read(self, output: bytes) -> Recording:
        file = File(f"the output of {self.label}", output)
        return read_recording(file, options=self.options, names=self.asset_names)

    def _request(self, market: Market, date_range: DateRange) -> bytes:
        series = {symbol: market.prices.series[symbol] for symbol in self.symbols_given(market.prices)}
        request = {
            "protocol": PROTOCOL,
            "engine": self.role,
            "name": self.pair_name,
            "from": date_range.start,
            "to": date_range.end,
            "calendar": market.calendar.name,
            "strategy": msgspec.Raw(self.strategy),
            "prices": {
                symbol: {"dates": bars.dates.tolist(), "closes": bars.closes.tolist()}
                for symbol, bars in series.items()
            },
        }
        return msgspec.json.encode(request)
