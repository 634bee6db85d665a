"""Refreshing a project's snapshot, with the symbols that its pairs read."""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from functools import partial
from typing import Any

from msgspec.structs import replace

from parity_pipeline.livefolio.sides import StandIn, StrategySide
from parity_pipeline.pairs.finding import find_pairs, read_pairs
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.pairs.terms import calendar_of
from parity_pipeline.prices.model import Prices
from parity_pipeline.prices.refresh import Refreshed, Wanted, refresh_snapshot
from parity_pipeline.settings import Settings


def refresh(
    settings: Settings,
    symbols: Iterable[str] = (),
    *,
    now: datetime | None = None,
    session: Any = None,
    sleep: Callable[[float], None] = time.sleep,
) -> Refreshed:
    """Fetches `symbols`, what the pairs read and what is stored. `session` goes to yfinance."""
    calendar = calendar_of(settings.calendar)
    read = read_pairs(find_pairs(settings), settings)
    wanted = [need for pair in read if isinstance(pair, Pair) for need in _needs(pair)]
    by_pairs = {need.symbol for need in wanted}
    wanted += [Wanted(symbol, calendar) for symbol in symbols if symbol.upper() not in by_pairs]
    refreshed = refresh_snapshot(settings.snapshot, wanted, settings.accept, now=now, session=session, sleep=sleep)
    warnings = [f"{pair.name} was passed over: {pair.error}" for pair in read if not isinstance(pair, Pair)]
    named = {one.path.resolve() for one in settings.prices}
    if named and not named & {settings.snapshot.resolve(), settings.snapshot.parent.resolve()}:
        warnings.append('`prices` in parity.toml lacks "fixtures/snapshot.parquet", so checks do not read the snapshot')
    return replace(refreshed, warnings=refreshed.warnings + warnings)


def _needs(pair: Pair) -> Iterator[Wanted]:
    yield from (Wanted(symbol, pair.calendar) for symbol in pair.symbols)
    for engine in (pair.old, pair.new):
        side = engine.described if isinstance(engine, StandIn) else engine
        if isinstance(side, StrategySide):
            for symbol in set(side.symbols):
                yield Wanted(symbol, pair.calendar, horizon=partial(_horizon, side, pair.start or date.min, symbol))


def _horizon(side: StrategySide, start: date, symbol: str, prices: Prices) -> date:
    return side.horizons(prices, start)[symbol]
