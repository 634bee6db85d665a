"""How near a comparison came to its other result."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from parity_pipeline import days
from parity_pipeline.days import Days
from parity_pipeline.livefolio import terms
from parity_pipeline.livefolio.terms import Comparison
from parity_pipeline.livefolio.v03.engine import V03Engine
from parity_pipeline.livefolio.v04.engine import V04Engine

_positions = lru_cache(maxsize=256)(days.positions)


class Margin(NamedTuple):
    size: float  # infinite or NaN where there was no value
    position: int
    value: float
    edge: float


@np.errstate(all="ignore")
def least_margin(
    engine: V03Engine | V04Engine, comparison: Comparison, on: Days, was_true: Days, was_false: Days
) -> Margin:
    """Over the dates `on`. A band's memory on each says which of its edges counts."""
    dates = _positions(on)
    values, edges = engine.values(comparison.left)[dates], engine.values(comparison.right)[dates]
    if comparison.band:
        low, high = engine.edges(comparison.band, edges)
        if comparison.op == "eq":
            edges = np.where(abs(values - low) < abs(values - high), low, high)
        else:
            stay, turn = (low, high) if comparison.op == "gt" else (high, low)
            for memory, edge in ((was_true, stay), (was_false, turn)):
                remembered = dates.searchsorted(days.positions(memory & on))
                edges[remembered] = edge[remembered]
    margins = values - edges
    if not any(feature.kind in terms.FRACTIONS for feature in comparison.features):
        margins /= edges
    best = np.fmin(abs(margins), np.inf).argmin()  # fmin turns a missing value into infinity
    return Margin(abs(margins.item(best)), dates.item(best), values.item(best), edges.item(best))
