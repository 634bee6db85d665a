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
from parity_pipeline.settings import CloseKind, Settings

Ingest: TypeAlias = Callable[[Calendar, CloseKind], RawPrices]
# The symbols that a calendar's pairs name, or None if one of them takes all the prices.
Wanted: TypeAlias = Mapping[Calendar, frozenset[str] | None]


def load_prices(settings: Settings, ingest_on: Ingest | None = None) -> Prices:
    """On the project's calendar. By default, from the files that the settings name."""
    calendar = calendar_of(settings.calendar)
    return validated((ingest_on or _from_files(settings))(calendar, settings.closes), settings, calendar)


def load_price_sets(settings: Settings, found: Sequence[Found], ingest_on: Ingest | None = None) -> PriceSets:
    start_functions(found)
    ingest_on = ingest_on or _from_files(settings)
    return validate_sets(ingest_sets(settings, found, ingest_on), settings, found, ingest_on)


def ingest_sets(settings: Settings, found: Sequence[Found], ingest_on: Ingest) -> dict[Calendar, RawPrices]:
    """A symbol that only another calendar's pairs name is left to them, so that its holidays are no faults here."""
    wanted = _wanted(found) or {calendar_of(settings.calendar): None}
    sets = {}
    for calendar, symbols in wanted.items():
        raw = ingest_on(calendar, settings.closes)
        elsewhere = {symbol for other, own in wanted.items() if other != calendar for symbol in own or ()}
        takes_all = symbols is None and any(_takes_all_prices(one, calendar) for one in found)
        sets[calendar] = raw if takes_all else _without(raw, elsewhere - (symbols or set()))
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


def _wanted(found: Sequence[Found]) -> Wanted:
    wanted: dict[Calendar, frozenset[str] | None] = (
        {XNYS: None} if any(isinstance(one, Source) for one in found) else {}
    )
    for pair in (one for one in found if isinstance(one, Pair)):
        so_far = wanted.get(pair.calendar, frozenset())
        named = {*pair.symbols, *pair.old.symbols, *pair.new.symbols}
        wanted[pair.calendar] = so_far | named if pair.symbols and so_far is not None else None
    return wanted


def _takes_all_prices(found: Found, calendar: Calendar) -> bool:
    return isinstance(found, Pair) and found.calendar == calendar and not found.symbols


def _without(raw: RawPrices, symbols: set[str]) -> RawPrices:
    if not symbols:
        return raw
    manifest = replace(
        raw.manifest,
        origins=tuple(origin for origin in raw.manifest.origins if origin.symbol not in symbols),
        faults=tuple(fault for fault in raw.manifest.faults if fault.symbol not in symbols),
    )
    return RawPrices({symbol: bars for symbol, bars in raw.series.items() if symbol not in symbols}, manifest)


def _has_live_history(found: Found) -> bool:
    if not isinstance(found, Source):
        return False
    return b'"v03_history"' in found.line if found.line else any("history" in name for name in found.files or ())
