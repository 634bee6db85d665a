"""Each asset's value as an Arrow table, and back.

A binary column of dates is a bitmap over the XNYS sessions, lowest bit first, from `timeline_start`.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.assets import Allocation
from parity_pipeline.calendars import Timeline
from parity_pipeline.gate.window import Window
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.decisions import Bounds, Branch, Decisions, Step, Trace
from parity_pipeline.livefolio.terms import Comparison, Feature
from parity_pipeline.pairs.pair import BadPair, Pair, parse_sides
from parity_pipeline.prices.model import Bars, Closes, Manifest, Prices, RawPrices, long_table, split_by_symbol
from parity_pipeline.settings import Settings
from parity_pipeline.waiver import Waiver

T = TypeVar("T")
Row = dict[str, Any]

_MANIFEST = b"parity.manifest"
_FILES = ("v03", "v04", "live_history")


class Staged(Struct, Generic[T], gc=False):
    """One pair's share of an asset: a value, or the error that stopped it."""

    name: str
    value: T | None = None
    error: str | None = None
    timeline: Timeline | None = None  # only to write dates that people can read


class Codec(Struct, frozen=True):
    to_table: Callable[[Any], pa.Table]
    from_table: Callable[[pa.Table, Settings], Any]


def _prices_table(prices: RawPrices | Prices) -> pa.Table:
    return long_table(prices.series).replace_schema_metadata({_MANIFEST: msgspec.json.encode(prices.manifest)})


def _prices(table: pa.Table) -> tuple[dict[str, Bars], Manifest]:
    symbols = table["symbol"].combine_chunks().dictionary_encode()
    columns = symbols.indices.to_numpy(), table["date"].to_numpy(), table["close"].to_numpy()
    manifest = msgspec.json.decode(table.schema.metadata[_MANIFEST], type=Manifest)
    return split_by_symbol(symbols.dictionary.to_pylist(), *columns), manifest


def _pair_row(pair: Pair | BadPair) -> Row:
    row: Row = {"pair": pair.name, "origin": pair.origin}
    if isinstance(pair, BadPair):
        return row | {"error": pair.error}
    for name in _FILES:
        if file := getattr(pair, name):
            row |= {f"{name}_path": file.path, name: file.data}
    return row | {"from": pair.start, "to": pair.end, "about": pair.about, "waivers": _json(pair.waivers)}


def _pair(row: Row, settings: Settings) -> Pair | BadPair:
    if row["error"]:
        return BadPair(row["pair"], row["origin"], row["error"])
    v03, v04, live = (row.get(f"{name}_path") and File(row[f"{name}_path"], row[name]) for name in _FILES)
    assert v03 and v04
    waivers = msgspec.json.decode(row["waivers"], type=tuple[Waiver, ...])
    pair = Pair(row["pair"], row["origin"], v03, v04, None, None, row["from"], row["to"], row["about"], waivers, live)
    parse_sides(pair, settings)
    return pair


def _features_table(features: dict[Feature, Closes]) -> pa.Table:
    return _table([msgspec.structs.asdict(feature) | {"values": values} for feature, values in features.items()])


def _features(table: pa.Table, _: Settings) -> dict[Feature, Closes]:
    values = (np.asarray(one.values) for one in table["values"]) if len(table) else ()
    keys = table.select(Feature.__struct_fields__).to_pylist() if len(table) else ()
    return {Feature(**key): own for key, own in zip(keys, values, strict=True)}


def _history_row(history: Decisions, timeline: Timeline) -> Row:
    starts = [days.positions(days.run_starts(held)) for held in history.holdings.values()]
    changes = np.concatenate([np.empty(0, np.intp), *starts])
    order = changes.argsort()
    row: Row = {
        "allocations": [_json(allocation) for allocation in history.holdings],
        "change_dates": timeline.dates[changes[order]].tolist(),
        "change_to": np.repeat(np.arange(len(starts)), [len(own) for own in starts])[order],
        "held": [days.to_bytes(held) for held in history.holdings.values()],
        "present": _bitmap(history.present),
        "rebalances": _bitmap(history.rebalances),
        "scheduled": _bitmap(history.scheduled),
    }
    if history.bounds:
        *dates, row["ready"] = msgspec.structs.astuple(history.bounds)
        row["bounds"] = [days.to_bytes(own) for own in dates]
    if history.trace:
        row["steps"], row["branches"] = _nodes(history.trace.steps), _nodes(history.trace.branches)
    return row


def _history(row: Row) -> Decisions:
    allocations = (msgspec.json.decode(text, type=Allocation) for text in row["allocations"])
    bounds = Bounds(*map(_days, row["bounds"]), row["ready"]) if row.get("bounds") else None  # type: ignore[call-arg]
    trace = None
    if row.get("branches"):
        trace = Trace(_read_nodes(row["steps"], Step, Comparison), _read_nodes(row["branches"], Branch, Allocation))
    holdings = dict(zip(allocations, map(_days, row["held"]), strict=True))
    return Decisions(_days(row["present"]), holdings, _days(row["rebalances"]), trace, bounds, _days(row["scheduled"]))


def _nodes(nodes: list[Step] | list[Branch]) -> list[Row]:
    return [
        {"place": place, "what": _json(what), "dates": [days.to_bytes(own) for own in dates]}
        for place, what, *dates in map(msgspec.structs.astuple, nodes)
    ]


def _read_nodes(rows: list[Row], node: Callable[..., T], what: Any) -> list[T]:
    return [node(row["place"], msgspec.json.decode(row["what"], type=what), *map(_days, row["dates"])) for row in rows]


def _window_row(window: Window, timeline: Timeline) -> Row:
    ends = {"compare_from": timeline.first(window.days), "compare_to": timeline.last(window.days)}
    return ends | {name: days.to_bytes(dates) for name, dates in msgspec.structs.asdict(window).items()}


def _window(row: Row) -> Window:
    return Window(*(_days(row[name]) for name in Window.__struct_fields__))


def _staged(to_row: Callable[[T, Timeline], Row], from_row: Callable[[Row], T]) -> Codec:
    def write(one: Staged[T]) -> Row:
        if one.value is None or one.timeline is None:
            return {"pair": one.name, "error": one.error}
        return {"pair": one.name, "timeline_start": one.timeline[0], **to_row(one.value, one.timeline)}

    def read(row: Row) -> Staged[T]:
        return Staged(row["pair"], error=row["error"]) if row["error"] else Staged(row["pair"], from_row(row))

    return Codec(lambda staged: _table(list(map(write, staged))), lambda table, _: list(map(read, table.to_pylist())))


def _table(rows: list[Row]) -> pa.Table:
    names = dict.fromkeys([*(name for row in rows for name in row), "error"])
    return pa.table({name: [row.get(name) for row in rows] for name in names})


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _bitmap(dates: int | None) -> bytes | None:
    return None if dates is None else days.to_bytes(dates)


def _days(bitmap: bytes | None) -> Any:
    return None if bitmap is None else int.from_bytes(bitmap, "little")


CODECS = {
    "raw_fixtures": Codec(_prices_table, lambda table, _: RawPrices(*_prices(table))),
    "price_tables": Codec(_prices_table, lambda table, _: Prices(*_prices(table))),
    "strategy_pairs": Codec(
        lambda pairs: _table(list(map(_pair_row, pairs))),
        lambda table, settings: [_pair(row, settings) for row in table.to_pylist()],
    ),
    "features": Codec(_features_table, _features),
    "v03_targets": _staged(_history_row, _history),
    "v04_targets": _staged(_history_row, _history),
    "clipped_targets": _staged(_window_row, _window),
}
