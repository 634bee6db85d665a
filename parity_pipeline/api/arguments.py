"""The API's arguments as settings, pairs and prices."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd
from msgspec.structs import replace

from parity_pipeline.admission import PriceSets
from parity_pipeline.calendars import XNYS
from parity_pipeline.errors import InputError
from parity_pipeline.io.documents import encode_json
from parity_pipeline.pairs.finding import Found, find_pairs
from parity_pipeline.pairs.sources import Source, require_few_enough
from parity_pipeline.prices.ingest import ingest_frame
from parity_pipeline.prices.model import Prices
from parity_pipeline.settings import Settings, load_settings
from parity_pipeline.tasks import price_sets

if TYPE_CHECKING:
    pass

Location: TypeAlias = str | PathLike[str]
PairInput: TypeAlias = Location | Mapping[str, Any]
PriceInput: TypeAlias = Location | Iterable[Location] | pd.DataFrame | Prices
Day: TypeAlias = date | str | None


def settings_for(
    config: Location | None,
    pairs: list[PairInput] | None,
    prices: PriceInput | None,
    out: Location | None,
    **overrides: Any,
) -> Settings:
    paths = None
    if prices is not None and not isinstance(prices, Prices | pd.DataFrame):
        paths = [] if isinstance(prices, Mapping) or not isinstance(prices, Iterable | PathLike) else [*listed(prices)]
        if not paths or not all(isinstance(path, str | PathLike) for path in paths):
            raise InputError("prices: give one path or more, one DataFrame, or what `load_prices` returned")
    named = [fspath(pair) for pair in pairs or () if isinstance(pair, str | PathLike)]
    settings = replace(load_settings(as_path(config), pairs=named, prices=paths, **overrides), out=as_path(out))
    if isinstance(prices, Prices) and prices.calendar != XNYS and not settings.options.calendar:
        return replace(settings, default_options=replace(settings.default_options, calendar=prices.calendar.name))
    return settings


def pairs_given(pairs: list[PairInput] | None, settings: Settings) -> list[Found]:
    if pairs is None:
        return find_pairs(settings)
    found: list[Found] = []
    named = iter(settings.pairs)
    for index, pair in enumerate(pairs):
        if isinstance(pair, str | PathLike):
            found += find_pairs(settings, [next(named)])
        else:
            origin = f"pairs[{index}]"
            found.append(Source(origin, origin, encode_json(pair, origin)))
        require_few_enough(len(found), "pairs")
    return found


def price_sets_for(prices: PriceInput | None, settings: Settings, found: Sequence[Found]) -> PriceSets:
    if isinstance(prices, Prices):
        return PriceSets.of(prices)
    return price_sets.load_price_sets(settings, found, ingest_for(prices))


def ingest_for(prices: PriceInput | None) -> price_sets.Ingest | None:
    return partial(ingest_frame, prices) if isinstance(prices, pd.DataFrame) else None


def listed(given: Any) -> Iterable[Any]:
    return [given] if isinstance(given, str | PathLike | Mapping) else given


def as_path(location: Location | None) -> Path | None:
    return None if location is None else Path(location)
