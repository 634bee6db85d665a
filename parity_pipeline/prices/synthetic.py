"""Knowing the synthetic sample by its values, however it was saved again, cut, rounded or renamed."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from parity_pipeline import sample
from parity_pipeline.calendars import Dates
from parity_pipeline.prices.model import Bars

_PROBES = 64
_LEAST_MATCHES = 3
_ROUNDING = 0.00501  # to cents


def is_sample(bars: Bars) -> bool:
    """Whether a quarter or more of the closes within the sample's dates are those of one of its symbols."""
    dates, closes = _sample()
    rows = np.flatnonzero((bars.dates >= dates[0]) & (bars.dates <= dates[-1]) & ~np.isnan(bars.closes))
    rows = rows[:: len(rows) // _PROBES + 1]
    matches = abs(closes[dates.searchsorted(bars.dates[rows])] - bars.closes[rows, np.newaxis]) <= _ROUNDING
    return bool(matches.sum(axis=0).max() >= max(_LEAST_MATCHES, len(rows) / 4))


@cache
def _sample() -> tuple[Dates, NDArray[np.float64]]:
    """The dates, and a column of closes for each symbol."""
    cells = np.loadtxt(sample.prices().text().splitlines(), str, delimiter=",", skiprows=1)
    return cells[:, 0].astype("datetime64[D]"), cells[:, 1:].astype(np.float64)
