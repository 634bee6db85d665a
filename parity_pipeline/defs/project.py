"""A run's inputs, read once."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg
import msgspec
from msgspec.structs import replace

from parity_pipeline import __version__
from parity_pipeline.errors import InputError
from parity_pipeline.pairs.sources import Source, find_sources
from parity_pipeline.prices.ingest import PriceFiles, find_prices
from parity_pipeline.report.output import reporting_errors
from parity_pipeline.settings import Settings, load_settings


class Project:
    """`overrides` are the Launchpad's. Files are read on first use, so that a fault in one fails a step."""

    def __init__(self, overrides: Mapping[str, Any], run_id: str) -> None:
        self.overrides, self._run_id = dict(overrides), run_id

    @cached_property
    def settings(self) -> Settings:
        given = self.overrides.get
        out = Path(given("out")) if given("out") else None  # type: ignore[arg-type]
        with failing(Settings(out=out)):
            settings = load_settings(
                Path(self.overrides["config"]) if given("config") else None,
                pairs=given("pairs"),
                prices=given("prices"),
                tolerance=given("tolerance"),
                out=out,
                start=given("from"),
                end=given("to"),
                as_of=given("as_of"),
                prove=given("prove"),
                mismatches=given("mismatches"),
            )
        return replace(settings, out=settings.out or settings.default_out)

    @cached_property
    def sources(self) -> list[Source]:
        with failing(self.settings):
            return find_sources(self.settings.pairs)

    @cached_property
    def price_files(self) -> PriceFiles:
        with failing(self.settings):
            return find_prices(self.settings)

    @cached_property
    def fingerprint(self) -> str:
        """Of all that a stored table depends on."""
        settings = self.settings
        ranges = (settings.start, settings.end, settings.default_start, settings.default_end)
        # What a command prints can change while every file stays the same, so its tables serve one run only.
        run = self._run_id if settings.engines.v03 or settings.engines.v04 else None
        prices = [(file.path, file.sha256, symbol) for file, symbol in self.price_files.files]
        inputs = (__version__, run, ranges, settings.tolerance, settings.accept, prices, self.price_files.is_fallback)
        return hashlib.sha256(msgspec.msgpack.encode((inputs, self.sources), order="deterministic")).hexdigest()[:32]


@contextmanager
def failing(settings: Settings) -> Iterator[None]:
    """Bad input fails the step with its message, and replaces any earlier report."""
    try:
        with reporting_errors(settings):
            yield
    except InputError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
