"""Replacing the snapshot with whole, fresh histories."""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
from msgspec import Struct

from parity_pipeline.assets import is_symbol
from parity_pipeline.calendars import XNYS
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import read_file, shown
from parity_pipeline.livefolio.exposure import read_horizons
from parity_pipeline.pairs.pair import Pair, read_pair
from parity_pipeline.pairs.sources import find_sources
from parity_pipeline.prices import yahoo
from parity_pipeline.prices.ingest import PriceFiles, gather, ingest
from parity_pipeline.prices.messages import describe_faults, refusal
from parity_pipeline.prices.model import Bars, Fault, Manifest, Prices, Provenance, RawPrices
from parity_pipeline.prices.snapshot import write_snapshot
from parity_pipeline.prices.validation import validate
from parity_pipeline.settings import Settings

RESTATED = 1e-5  # two downloads of the same history differ by less


class Change(Struct, frozen=True):
    symbol: str
    first: date
    last: date
    new_sessions: int
    restated: list[date]  # the dates whose daily return changed

    def __str__(self) -> str:
        listed = ", ".join(map(str, self.restated[:5])) + (", …" if len(self.restated) > 5 else "")
        restated = f"{len(self.restated):,} daily returns restated" + (f" ({listed})" if listed else "")
        return f"{self.symbol}: {self.first} to {self.last}, {self.new_sessions:,} new sessions, {restated}"


class Refreshed(Struct, frozen=True):
    provenance: Provenance
    changes: list[Change]
    warnings: list[str]


def refresh(
    settings: Settings,
    symbols: Iterable[str] = (),
    *,
    now: datetime | None = None,
    session: Any = None,
    sleep: Callable[[float], None] = time.sleep,
) -> Refreshed:
    """Everything is fetched and validated before anything is written. `session` goes to yfinance."""
    now = now or datetime.now(UTC)
    read = [read_pair(source, settings) for source in find_sources(settings.pairs)]
    pairs = [pair for pair in read if isinstance(pair, Pair)]
    wanted = {feature.symbol for pair in pairs for feature in pair.features} | _stored(settings).keys()
    for symbol in symbols:
        if not is_symbol(symbol):
            raise InputError(f"{symbol!r} is not a symbol such as SPY, BRK-B or ^VIX")
        wanted.add(symbol.upper())
    if not wanted:
        raise InputError("there is nothing to fetch: no pair reads a symbol; name some, as in `parity refresh SPY`")
    raw = gather(yahoo.fetch_histories(sorted(wanted), now, session, sleep), Manifest())
    prices = validate(_finished_bars(raw, now), settings.accept)
    refused = _not_outlived(prices.refused, pairs, prices)
    problems = [refusal(refused, settings.accept)] if refused else []
    stored = _stored(settings)  # again, as another refresh may have ended meanwhile
    problems += _losses(stored, prices)
    if problems:
        raise InputError(
            "\n".join([f"the refresh is refused, and {shown(settings.snapshot)} is as it was:", *problems])
        )
    provenance = write_snapshot(settings.snapshot, prices.series, yahoo.SOURCE, now)
    warnings = describe_faults(prices.manifest.faults)
    warnings += [f"{pair.name} was passed over: {pair.error}" for pair in read if not isinstance(pair, Pair)]
    warnings += ["parity.toml names `prices`, so checks use those and not the snapshot"] if settings.prices else []
    return Refreshed(
        provenance, [_change(name, stored.get(name), bars) for name, bars in prices.series.items()], warnings
    )


def _stored(settings: Settings) -> dict[str, Bars]:
    if not settings.snapshot.exists():
        return {}
    raw = ingest(PriceFiles([(read_file(settings.snapshot, limits.TABLE_BYTES), None)]))
    if raw.manifest.faults:
        raise InputError(f"{raw.manifest.faults[0].detail}\nMove the file away to start a new snapshot.")
    return raw.series


def _finished_bars(raw: RawPrices, now: datetime) -> RawPrices:
    cutoff = np.datetime64(XNYS.last_closed_session(now))
    series, faults = {}, list(raw.manifest.faults)
    for symbol, bars in raw.series.items():
        if (finished := bars.dates <= cutoff).any():
            series[symbol] = Bars(bars.dates[finished], bars.closes[finished])
        else:
            faults.append(Fault("unreadable", symbol, symbol, detail=f"{symbol}: Yahoo has no finished bar"))
    return RawPrices(series, Manifest(origins=raw.manifest.origins, faults=tuple(faults)))


def _not_outlived(faults: list[Fault], pairs: list[Pair], prices: Prices) -> list[Fault]:
    """Less the gaps and moves that are older than the look-back of every pair that reads their symbol."""
    horizons: dict[str | None, date] = {}
    for pair in pairs if faults else ():
        for symbol, horizon in read_horizons(pair, prices, pair.start or date.min).items():
            horizons[symbol] = min(horizon, horizons.get(symbol, date.max))
    return [
        fault
        for fault in faults
        if fault.kind not in ("gap", "move") or (fault.day or date.max) >= horizons.get(fault.symbol, date.min)
    ]


def _losses(stored: dict[str, Bars], prices: Prices) -> Iterator[str]:
    for symbol, old in stored.items():
        if new := prices.series.get(symbol):
            if len(lost := np.setdiff1d(old.dates, new.dates)):
                yield f"{symbol}: the history is shorter than the stored one, by {len(lost):,} sessions from {lost[0]}"
        elif symbol not in prices.refusals:
            yield f"{symbol}: another refresh has just stored it; run this one again"


def _change(symbol: str, old: Bars | None, new: Bars) -> Change:
    restated: list[date] = []
    if old:
        again = new.closes[new.dates.searchsorted(old.dates)]
        moved = abs(again[1:] / again[:-1] - old.closes[1:] / old.closes[:-1])
        restated = old.dates[1:][moved > RESTATED].tolist()
    added = len(new.dates) - (len(old.dates) if old else 0)
    return Change(symbol, new.dates[0].item(), new.dates[-1].item(), added, restated)
