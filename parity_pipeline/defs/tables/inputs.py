"""The tables of prices, pairs and features."""

from collections.abc import Mapping

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct

from parity_pipeline.admission import PriceSets
from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.defs.tables.columns import DATE, NO_DATES, Stored, date_column, dates_of, repeated, split_by
from parity_pipeline.defs.values import Features, Pairs, RawPriceSets
from parity_pipeline.engines.market import OtherCloses
from parity_pipeline.livefolio.terms import Feature
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.prices.model import Bars, Closes, Manifest, Prices, RawPrices

_PAIR_COLUMNS = pa.schema(
    {
        "pair": pa.string(),
        "origin": pa.string(),
        "old": pa.string(),
        "new": pa.string(),
        "calendar": pa.string(),
        "from": pa.date32(),
        "to": pa.date32(),
        "tolerance": pa.float64(),
        "waivers": pa.int64(),
        "about": pa.string(),
        "sha256": pa.string(),
        "error": pa.string(),
    }
)


class _PriceFooter(Struct, frozen=True):
    manifests: dict[str, Manifest]  # by calendar
    other_closes: tuple[str, Manifest] | None = None


def store_raw_prices(raw: RawPriceSets) -> Stored:
    return Stored(_closes_table(raw.by_calendar), footer=_price_footer(raw.by_calendar, None))


def read_raw_prices(stored: Stored) -> RawPriceSets:
    footer = msgspec.json.decode(stored.footer, type=_PriceFooter)
    return RawPriceSets(_read_closes(stored.table, footer.manifests))


def store_prices(prices: PriceSets) -> Stored:
    other = prices.other_closes
    companions = {"other_closes": _closes_table({XNYS: other.prices})} if other else {}
    return Stored(_closes_table(prices.by_calendar), companions, _price_footer(prices.by_calendar, other))


def read_prices(stored: Stored) -> PriceSets:
    def read(table: pa.Table, manifests: dict[str, Manifest]) -> dict[Calendar, Prices]:
        closes = _read_closes(table, manifests)
        return {calendar: Prices(one.series, one.manifest, calendar) for calendar, one in closes.items()}

    footer, other = msgspec.json.decode(stored.footer, type=_PriceFooter), None
    if footer.other_closes:
        kind, manifest = footer.other_closes
        other = OtherCloses(kind, read(stored.companions["other_closes"], {XNYS.name: manifest})[XNYS])
    return PriceSets(read(stored.table, footer.manifests), other)


def store_pairs(pairs: Pairs) -> Stored:
    table = pa.Table.from_pylist([_pair_row(pair) for pair in pairs.pairs], _PAIR_COLUMNS)
    return Stored(
        table.cast(pa.schema(one.with_type(DATE) if one.type == pa.date32() else one for one in table.schema))
    )


def store_features(features: Features) -> Stored:
    values, prices = features.values, features.gate.prices.by_calendar
    counts = [len(own) for own in values.values()]
    dates = (prices[XNYS].series[feature.symbol].dates for feature in values)
    columns = {
        "date": date_column(np.concatenate([NO_DATES, *dates])),
        "symbol": repeated([feature.symbol for feature in values], counts),
        "feature": repeated([str(feature) for feature in values], counts),
        "value": np.concatenate([np.empty(0), *values.values()]),
    }
    return Stored(pa.table(columns), footer=msgspec.json.encode(list(zip(values, counts, strict=True))))


def read_features(stored: Stored) -> dict[Feature, Closes]:
    counts = dict(msgspec.json.decode(stored.footer, type=list[tuple[Feature, int]]))
    values = np.split(stored.table["value"].to_numpy(), np.cumsum(list(counts.values()), dtype=np.intp))
    return dict(zip(counts, values[:-1], strict=True))


def _closes_table(by_calendar: Mapping[Calendar, RawPrices | Prices]) -> pa.Table:
    series = [(calendar.name, *one) for calendar, prices in by_calendar.items() for one in prices.series.items()]
    counts = [len(bars.dates) for _, _, bars in series]
    return pa.table(
        {
            "date": date_column(np.concatenate([NO_DATES, *(bars.dates for _, _, bars in series)])),
            "symbol": repeated([symbol for _, symbol, _ in series], counts),
            "close": np.concatenate([np.empty(0), *(bars.closes for _, _, bars in series)]),
            "calendar": repeated([calendar for calendar, _, _ in series], counts),
        }
    )


def _price_footer(by_calendar: Mapping[Calendar, RawPrices | Prices], other: OtherCloses | None) -> bytes:
    manifests = {calendar.name: prices.manifest for calendar, prices in by_calendar.items()}
    return msgspec.json.encode(_PriceFooter(manifests, (other.kind, other.prices.manifest) if other else None))


def _read_closes(table: pa.Table, manifests: Mapping[str, Manifest]) -> dict[Calendar, RawPrices]:
    tables, sets = split_by(table, "calendar"), {}
    for name, manifest in manifests.items():
        by_symbol = split_by(tables[name], "symbol") if name in tables else {}
        series = {symbol: Bars(dates_of(own["date"]), own["close"].to_numpy()) for symbol, own in by_symbol.items()}
        sets[Calendar(name)] = RawPrices(series, manifest)
    return sets


def _pair_row(pair: Pair | BadPair) -> dict[str, object]:
    if isinstance(pair, BadPair):
        return {"pair": pair.name, "origin": pair.origin, "error": pair.error}
    return {
        "pair": pair.name,
        "origin": pair.origin,
        "old": pair.old.label,
        "new": pair.new.label,
        "calendar": pair.calendar.name,
        "from": pair.start,
        "to": pair.end,
        "tolerance": pair.tolerance,
        "waivers": len(pair.waivers),
        "about": pair.about,
        "sha256": pair.sha256,
    }
