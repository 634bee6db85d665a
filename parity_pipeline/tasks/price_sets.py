"""A run's prices, on each calendar that its pairs follow."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from msgspec.structs import replace

from parity_pipeline.admission import PriceSets
from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.engines.market import OtherCloses
from parity_pipeline.pairs.finding import Found, start_functions
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.pairs.sources import Source
from parity_pipeline.pairs.terms import calendar_of
from parity_pipeline.prices.ingest import find_prices, ingest
from parity_pipeline.prices.model import Prices, RawPrices
from parity_pipeline.prices.synthetic import is_sample
from parity_pipeline.settings import CloseKind, Settings

Ingest: TypeAlias = Callable[[Calendar, CloseKind], RawPrices]


def load_prices(settings: Settings, ingest_on: Ingest | None = None) -> Prices:
    """On the project's calendar. By default, from the files that the settings name."""
    calendar = calendar_of(settings.calendar)
    return validated((ingest_on or _from_files(settings))(calendar, settings.closes), settings, calendar)


def load_price_sets(settings: Settings, found: Sequence[Found], ingest_on: Ingest | None = None) -> PriceSets:
    start_functions(found)
    ingest_on = ingest_on or _from_files(settings)
    return validate_sets(ingest_sets(settings, found, ingest_on), settings, found, ingest_on)


def ingest_sets(settings: Settings, found: Sequence[Found], ingest_on: Ingest) -> dict[Calendar, RawPrices]:
    """A symbol is left to the calendar whose pairs name it, so that its holidays are no faults on another."""
    pairs = [one for one in found if isinstance(one, Pair)]
    project = calendar_of(settings.calendar)
    has_sources = any(isinstance(one, Source) for one in found)
    calendars = dict.fromkeys([*([XNYS] if has_sources else []), *(pair.calendar for pair in pairs)]) or [project]
    sets = {}
    for calendar in calendars:
        raw = ingest_on(calendar, settings.closes)
        own = [pair for pair in pairs if pair.calendar == calendar]
        if not all(pair.symbols for pair in own):  # one of them takes all the prices
            sets[calendar] = raw
        elif calendar == project or (calendar == XNYS and has_sources):
            sets[calendar] = _without(raw, _named(pairs) - _named(own))
        else:
            sets[calendar] = _without(raw, raw.series.keys() - _named(own))
    return sets


def validate_sets(
    raw: Mapping[Calendar, RawPrices], settings: Settings, found: Sequence[Found], ingest_on: Ingest
) -> PriceSets:
    by_calendar = {calendar: validated(prices, settings, calendar) for calendar, prices in raw.items()}
    if XNYS not in raw or not raw[XNYS].manifest.has_other_closes or not any(map(_has_live_history, found)):
        return PriceSets(by_calendar)
    kind: CloseKind = "raw" if settings.closes == "adjusted" else "adjusted"
    return PriceSets(by_calendar, OtherCloses(kind, validated(ingest_on(XNYS, kind), settings, XNYS)))


def validated(raw: RawPrices, settings: Settings, calendar: Calendar) -> Prices:
    from parity_pipeline.prices.validation import validate  # loads Pandera, which two recordings do not need

    return validate(raw, settings.accept, calendar)


def _from_files(settings: Settings) -> Ingest:
    return partial(ingest, find_prices(settings))


def _named(pairs: Sequence[Pair]) -> set[str]:
    return {
        symbol for pair in pairs if pair.symbols for symbol in (*pair.symbols, *pair.old.symbols, *pair.new.symbols)
    }


def _without(raw: RawPrices, symbols: set[str]) -> RawPrices:
    if not symbols:
        return raw
    series = {symbol: bars for symbol, bars in raw.series.items() if symbol not in symbols}
    manifest = replace(
        raw.manifest,
        is_sample=raw.manifest.is_sample and any(map(is_sample, series.values())),
        origins=tuple(origin for origin in raw.manifest.origins if origin.symbol not in symbols),
        faults=tuple(fault for fault in raw.manifest.faults if fault.symbol not in symbols),
    )
    return RawPrices(series, manifest)


def _has_live_history(found: Found) -> bool:
    if not isinstance(found, Source):
        return False
    return b'"v03_history"' in found.line if found.line else any("history" in name for name in found.files or ())
