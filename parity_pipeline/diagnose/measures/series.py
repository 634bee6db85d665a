"""Comparing series that have values on different dates. NaN is no value."""

import numpy as np

from parity_pipeline.diagnose.measures.observing import Flags, Floats

PRECISION = 1e-7  # two ways of summing part sooner than this, and a weight's tolerance later


def is_close(one: Floats, other: Floats) -> Flags:
    return np.abs(one - other) <= PRECISION * np.abs(one) + 1e-13


def are_equal(one: Floats, other: Floats) -> bool:
    """On the dates that both have, which must be a few, or all that one has."""
    gaps = np.abs(one - other)
    is_shared = gaps == gaps
    count = np.count_nonzero(is_shared)
    if count < min(3, np.isfinite(one).sum(), np.isfinite(other).sum()) or not count:
        return False
    sizes = np.abs(one[is_shared])
    return bool((gaps[is_shared] <= PRECISION * (sizes + sizes.sum() / count)).all())


class SeriesIndex:
    """Finds the series that may equal a given one, by their values on one date."""

    def __init__(self, table: Floats) -> None:
        self._table = table  # a line for each series
        self._sorted: dict[int, tuple[Floats, list[int]]] = {}

    def near(self, values: Floats) -> list[int]:
        is_telling = np.abs(values) > 0
        column = len(values) - 1 - int(is_telling[::-1].argmax())
        if not is_telling[column] or not len(self._table):
            return []
        if column not in self._sorted:
            order = np.argsort(self._table[:, column], kind="stable")
            self._sorted[column] = self._table[order, column], order.tolist()
        ordered, lines = self._sorted[column]
        margin = 100 * PRECISION * abs(values[column])
        low, high = ordered.searchsorted((values[column] - margin, values[column] + margin))
        return sorted(lines[low:high])


def correlations(ones: Floats, others: Floats) -> Floats:
    """For each line of `ones` and each of `others`, over the dates that both have; 0 if there are too few."""
    (one, has_one), (other, has_other) = _centred(ones), _centred(others)
    count = has_one @ has_other.T
    with np.errstate(all="ignore"):
        sum_one, sum_other = one @ has_other.T, has_one @ other.T
        covariance = one @ other.T - sum_one * sum_other / count
        spread_one = (one * one) @ has_other.T - sum_one**2 / count
        spread_other = has_one @ (other * other).T - sum_other**2 / count
        correlation = covariance / np.sqrt(spread_one * spread_other)
    return np.where((count >= 4) & np.isfinite(correlation), correlation.clip(-1, 1), 0.0)


def _centred(table: Floats) -> tuple[Floats, Floats]:
    has_value = np.isfinite(table)
    filled = np.where(has_value, table, 0.0)
    means = filled.sum(axis=1, keepdims=True) / np.maximum(has_value.sum(axis=1, keepdims=True), 1)
    return np.where(has_value, filled - means, 0.0), has_value.astype(float)
