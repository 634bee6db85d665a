"""Replacing the snapshot with whole, fresh histories."""

import time
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from parity_pipeline.assets import is_interest_rate, is_symbol
from parity_pipeline.calendars import Calendar
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File, shown
from parity_pipeline.prices import yahoo
from parity_pipeline.prices.download import Download, read_download
from parity_pipeline.prices.messages import describe_faults, refusal, where_to_find
from parity_pipeline.prices.model import Bars, Fault, Manifest, Prices, Provenance
from parity_pipeline.prices.snapshot import History, read_snapshot, write_snapshot
from parity_pipeline.settings import Accepted

RESTATED = 1e-5  # two downloads of the same history differ by less


class Wanted(Struct, frozen=True):
    """One reader's need of a symbol. A symbol may have several."""

    symbol: str
    calendar: Calendar
    # Given the symbol's new prices, the oldest date on which a gap or move matters. None for every date.
    horizon: Callable[[Prices], date] | None = None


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


def refresh_snapshot(
    path: Path,
    wanted: Iterable[Wanted],
    accept: Accepted,
    *,
    now: datetime | None = None,
    session: Any = None,
    sleep: Callable[[float], None] = time.sleep,
) -> Refreshed:
    """Fetches the wanted and the stored symbols, and validates all before it writes. `session` goes to yfinance.

    A wanted symbol that cannot be had refuses the whole refresh. Any other keeps its stored history.
    """
    now = now or datetime.now(UTC)
    needs = _by_symbol(wanted)
    stored = read_snapshot(path)
    rates = [where_to_find(symbol, Manifest()) or "" for symbol in sorted(needs) if is_interest_rate(symbol)]
    symbols = [symbol for symbol in sorted(needs.keys() | stored.keys()) if not is_interest_rate(symbol)]
    if not symbols:
        advice = "\n".join(rates) or "no pair reads a symbol; name some, as in `parity refresh SPY`"
        raise InputError(f"there is nothing to fetch: {advice}")
    downloads = {}
    for symbol, reply in yahoo.fetch_replies(symbols, now, session, sleep):
        calendars = [need.calendar for need in needs.get(symbol, ())]
        calendars += [stored[symbol].calendar] if symbol in stored else []
        downloads[symbol] = _best_fit(symbol, reply, calendars, accept, now)

    stored = read_snapshot(path)  # again, as another refresh may have ended meanwhile
    fresh: dict[str, History] = {}
    refused: list[Fault] = []
    warnings: list[str] = []
    for symbol, download in downloads.items():
        faults = _that_matter(download.prices, needs.get(symbol, []))
        if download.history and symbol in stored:
            faults += _losses(symbol, stored[symbol].adjusted, download.history.adjusted, yahoo.earliest(now))
        if download.history and not faults:
            fresh[symbol] = download.history
            warnings += describe_faults(download.prices.manifest.faults)
        elif symbol in needs:
            refused += faults
        else:
            warnings.append(f"no pair reads {symbol}, and its stored history is kept: {describe_faults(faults)[0]}")
    if refused or not fresh:
        why = refusal(refused, accept) if refused else "\n".join(warnings)
        raise InputError(f"the refresh is refused, and {shown(path)} is as it was:\n{why}")
    provenance = write_snapshot(path, stored | fresh, yahoo.SOURCE, now)
    changes = [_change(symbol, stored.get(symbol), history.adjusted) for symbol, history in fresh.items()]
    return Refreshed(provenance, changes, rates + warnings)


def _by_symbol(wanted: Iterable[Wanted]) -> dict[str, list[Wanted]]:
    needs: dict[str, list[Wanted]] = {}
    for need in wanted:
        if not is_symbol(need.symbol):
            raise InputError(f"{need.symbol!r} is not a symbol such as SPY, BRK-B or ^VIX")
        needs.setdefault(need.symbol.upper(), []).append(need)
    return needs


def _best_fit(symbol: str, reply: File, calendars: list[Calendar], accept: Accepted, now: datetime) -> Download:
    """Of the calendars that a symbol is wanted and stored on, its own is the one that gives the fewest faults."""
    downloads = (read_download(symbol, reply, calendar, accept, now) for calendar in dict.fromkeys(calendars))
    return min(downloads, key=lambda one: (one.history is None, len(one.prices.manifest.faults)))


def _that_matter(prices: Prices, needs: list[Wanted]) -> list[Fault]:
    """The refusals, less the gaps and moves that are older than every reader's look-back."""
    if not prices.refused:
        return []
    horizon = min((need.horizon(prices) if need.horizon else date.min for need in needs), default=date.max)
    return [one for one in prices.refused if one.kind not in ("gap", "move") or (one.day or horizon) >= horizon]


def _losses(symbol: str, old: Bars, new: Bars, earliest: date) -> list[Fault]:
    lost = np.setdiff1d(old.dates[old.dates > np.datetime64(earliest)], new.dates)
    if not len(lost):
        return []
    detail = f"{symbol}: the history is shorter than the stored one, by {len(lost):,} sessions from {lost[0]}"
    return [Fault("unreadable", symbol, symbol, detail=detail)]


def _change(symbol: str, stored: History | None, new: Bars) -> Change:
    old = stored.adjusted if stored else Bars(new.dates[:0], new.closes[:0])
    shared, old_rows, new_rows = np.intersect1d(old.dates, new.dates, return_indices=True)
    before, after = old.closes[old_rows], new.closes[new_rows]
    restated = shared[1:][abs(after[1:] / after[:-1] - before[1:] / before[:-1]) > RESTATED].tolist()
    return Change(symbol, new.dates[0].item(), new.dates[-1].item(), len(new.dates) - len(shared), restated)
