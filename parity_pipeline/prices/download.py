"""One of Yahoo's replies as a validated history of finished bars."""

from datetime import date, datetime

import numpy as np
from msgspec import Struct

from parity_pipeline.calendars import Calendar
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File
from parity_pipeline.prices.model import Bars, Closes, Fault, Manifest, Prices, RawPrices
from parity_pipeline.prices.reader import Series, read_prices
from parity_pipeline.prices.snapshot import History
from parity_pipeline.prices.validation import validate
from parity_pipeline.settings import Accepted


class Download(Struct, frozen=True):
    prices: Prices  # the symbol's adjusted closes, and their faults
    history: History | None  # None if the faults leave no bar


def read_download(symbol: str, reply: File, calendar: Calendar, accept: Accepted, now: datetime) -> Download:
    try:
        finished = _finished_bars(symbol, reply, calendar, now)
    except InputError as error:
        finished = RawPrices({}, Manifest(faults=(Fault("unreadable", symbol, reply.path, detail=str(error)),)))
    prices = validate(finished, accept, calendar)
    if symbol not in prices.series:
        return Download(prices, None)
    adjusted = prices.series[symbol]
    return Download(prices, History(adjusted, _raw_closes(symbol, reply, calendar, adjusted), calendar))


def _finished_bars(symbol: str, reply: File, calendar: Calendar, now: datetime) -> RawPrices:
    found = read_prices(reply, symbol, calendar)[0]
    if isinstance(found, Fault):
        raise InputError(found.detail)
    if found.origin.column != "adjclose":
        raise InputError(f"{reply.path}: has no adjusted closes")
    calendar.require_known(now.date(), now.date())
    dates, closes = found.bars.dates, found.bars.closes
    keep = dates <= np.datetime64(calendar.last_closed_session(now))
    notes = []
    first: date = dates.min().item()
    try:
        calendar.require_known(first, now.date())
    except InputError as error:  # a user cannot cut a download short, so it is done here
        keep &= dates >= calendar.sessions(first, now.date())[0]
        notes.append(Fault("dropped", None, reply.path, detail=f"{reply.path}: {error}; earlier bars are dropped"))
    if not keep.any():
        raise InputError(f"{symbol}: Yahoo has no finished bar")
    return RawPrices({symbol: Bars(dates[keep], closes[keep])}, Manifest(origins=(found.origin,), faults=tuple(notes)))


def _raw_closes(symbol: str, reply: File, calendar: Calendar, adjusted: Bars) -> Closes:
    """On the dates of the adjusted ones. They are validated when a run reads them."""
    closes = np.full(len(adjusted.dates), np.nan)
    found = read_prices(reply, symbol, calendar, "raw")[0]
    if isinstance(found, Series):
        known = ~np.isnan(found.bars.closes)
        _, rows, own_rows = np.intersect1d(adjusted.dates, found.bars.dates[known], return_indices=True)
        closes[rows] = found.bars.closes[known][own_rows]
    return closes
