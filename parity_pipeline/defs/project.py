"""A run's inputs, read once, and what becomes of a fault in them."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

import dagster as dg
import msgspec

from parity_pipeline import __version__
from parity_pipeline.calendars import Calendar
from parity_pipeline.defs import launchpad, verdict
from parity_pipeline.errors import InputError
from parity_pipeline.memory import fewer_collections
from parity_pipeline.pairs.finding import Found, find_pairs
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.prices.ingest import PriceFiles, find_prices, ingest
from parity_pipeline.prices.model import RawPrices
from parity_pipeline.report.output import replacing_reports
from parity_pipeline.report.result import Result
from parity_pipeline.settings import CloseKind, Settings


class Project:
    """Files are read on first use, so that a fault in one fails a step, with its message."""

    def __init__(self, overrides: Mapping[str, object], instance: dg.DagsterInstance, run_id: str) -> None:
        self.overrides, self.instance, self.run_id = overrides, instance, run_id

    @cached_property
    def settings(self) -> Settings:
        return launchpad.settings_with(self.overrides)

    @cached_property
    def found(self) -> list[Found]:
        return find_pairs(self.settings)

    def ingest(self, calendar: Calendar, closes: CloseKind) -> RawPrices:
        return ingest(self._price_files, calendar, closes)

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of each input on which a table or the verdict depends."""
        settings, prices = self.settings, self._price_files
        named = [one for one in self.found if isinstance(one, Pair)]
        inputs = {
            "pairs": (settings.pairs, [one for one in self.found if not isinstance(one, Pair)]),
            "the files of named pairs": [(pair.old.digest, pair.new.digest) for pair in named],
            "prices": (
                [(file.path, file.sha256, name) for file, name in prices.files],
                prices.is_fallback,
                prices.notes,
            ),
            "from": (settings.start, settings.default_start),
            "to": (settings.end, settings.default_end),
            "tolerance": (settings.tolerance, settings.is_tolerance_given),
            "as_of": settings.as_of,
            "closes": settings.closes,
            "the calendar or reading options": (settings.options, settings.default_options),
            "accept": (settings.accept.dates, [sorted(group) for group in settings.accept.same_closes]),
            "engines": settings.engines,
            "version": __version__,
        }
        return {name: _digest(value)[:16] for name, value in inputs.items()}

    @cached_property
    def fingerprint(self) -> str:
        return _digest(self.digests)[:32]

    @contextmanager
    def checking(self) -> Iterator[None]:
        """For each step. It clears the earlier verdict, and makes bad input the run's verdict."""
        try:
            with replacing_reports(launchpad.out_folder(self.overrides)), fewer_collections():
                yield
        except InputError as error:
            raise verdict.refusal(Result([], Settings(), error=str(error)), self.instance, self.run_id) from None

    @cached_property
    def _price_files(self) -> PriceFiles:
        return find_prices(self.settings)


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value, enc_hook=str, order="deterministic")).hexdigest()
