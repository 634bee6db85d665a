"""A generated price history, the changes that the search makes to one, and its file."""

import csv
import io
from typing import TypeAlias

import numpy as np

from parity_pipeline.calendars import Calendar, Dates
from parity_pipeline.io.files import File
from parity_pipeline.prices.ingest import PriceFiles, ingest
from parity_pipeline.prices.model import Bars, Prices
from parity_pipeline.settings import Accepted

History: TypeAlias = dict[str, Bars]  # by symbol


def dates_of(history: History) -> Dates:
    return np.unique(np.concatenate([bars.dates for bars in history.values()]))


def between(history: History, first: np.datetime64, last: np.datetime64) -> History:
    """Every symbol stays, since a side may need it: one that has no bar there lists on the last date."""
    kept = {}
    for symbol, bars in history.items():
        rows = slice(bars.dates.searchsorted(first), bars.dates.searchsorted(last, "right"))
        own = Bars(bars.dates[rows], bars.closes[rows])
        kept[symbol] = own if len(own.dates) else Bars(np.array([last]), bars.closes[:1])
    return kept


def moved(history: History, day: np.datetime64, later_day: np.datetime64) -> History:
    """The closes up to `day`, on each symbol's dates up to `later_day`."""
    result = {}
    for symbol, bars in history.items():
        count, stop = (max(int(bars.dates.searchsorted(one, "right")), 1) for one in (day, later_day))
        result[symbol] = Bars(bars.dates[stop - count : stop], bars.closes[:count])
    return result


def nudged(history: History, size: float, seed: int) -> History:
    """Each close is moved at random by about `size` of itself."""
    noise = np.random.default_rng(seed)
    return {
        symbol: Bars(bars.dates, bars.closes * (1 + size * noise.standard_normal(len(bars.closes))))
        for symbol, bars in history.items()
    }


def to_csv(history: History) -> bytes:
    """In the long layout, which no symbol's name can make ambiguous."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(("date", "symbol", "close"))
    for symbol, bars in history.items():
        writer.writerows(zip(bars.dates.astype(str), [symbol] * len(bars.dates), bars.closes.tolist(), strict=True))
    return text.getvalue().encode()


def read_back(data: bytes, calendar: Calendar, accept: Accepted) -> Prices | None:
    """The prices that a replay will read from these bytes, or None if validation has any complaint."""
    from parity_pipeline.prices.validation import validate

    raw = ingest(PriceFiles([(File("counterexample.csv", data), None)]), calendar)
    prices = validate(raw, accept, calendar)
    return None if prices.manifest.faults else prices
