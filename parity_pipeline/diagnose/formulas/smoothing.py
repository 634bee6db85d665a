"""Exponential averages, in each of the ways that they are begun."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from parity_pipeline.diagnose.formulas.history import Floats, Whole

Start = Literal["first", "adjusted", "mean"]


@dataclass(frozen=True)
class Smoothing:
    is_wilder: bool  # alpha is 1/n, not 2/(n + 1)
    start: Start

    def __call__(self, values: Floats, periods: Whole) -> Floats:
        """The last value of the average, for each period."""
        if not len(values):
            return np.full(len(periods), np.nan)
        alpha, powers = _decay(self.is_wilder, tuple(periods.tolist()), 1 << len(values).bit_length())
        count = len(values)
        total = powers[:, :count] @ values[::-1].copy()
        if self.start == "adjusted":
            return np.asarray(alpha * total / (1 - powers[:, count]))
        if self.start == "first":
            return np.asarray(alpha * total + powers[:, count] * values[0])
        # The first `period` values give up their decaying weights for equal ones.
        lines, head = np.arange(len(periods)), values[: periods.max()]
        is_seeding = np.arange(len(head)) < periods[:, None]
        given_up = (powers[:, count - len(head) : count][:, ::-1] * is_seeding) @ head
        seeds = np.cumsum(head)[np.minimum(periods, count) - 1] / periods
        averages = alpha * (total - given_up) + powers[lines, np.maximum(count - periods, 0)] * seeds
        return np.where(periods <= count, averages, np.nan)


def weighted_variance(values: Floats, spans: Whole) -> Floats:
    """The last value of pandas' `ewm(span).var()`, with its correction for bias."""
    average = Smoothing(is_wilder=False, start="adjusted")
    decay = 1 - 2 / (spans + 1)
    last = decay ** len(values)
    squared_weights = (1 - decay) / (1 + decay) * (1 + last) / (1 - last)
    return np.asarray((average(values**2, spans) - average(values, spans) ** 2) / (1 - squared_weights))


@lru_cache(maxsize=32)
def _decay(is_wilder: bool, periods: tuple[int, ...], length: int) -> tuple[Floats, Floats]:
    """Each period's alpha, and the powers of 1 - alpha."""
    spans = np.array(periods, dtype=float)
    alpha = 1 / spans if is_wilder else 2 / (spans + 1)
    powers = (1 - alpha)[:, None] ** np.arange(length)
    return alpha, np.where(powers > 1e-30, powers, 0.0)  # denormal numbers are slow
