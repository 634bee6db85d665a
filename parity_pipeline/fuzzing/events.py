"""What a few years of real prices may never have shown. Each event alters a market's log returns in place.

`warmup` is the number of sessions before those that are compared. An event reaches past them, or nobody would see it.
"""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from parity_pipeline.fuzzing.paths import Returns, log_uniform

LARGEST_MOVE = 0.445  # in a day; price validation refuses more than 45%


def crash_days(random: Generator, returns: Returns, warmup: int) -> None:
    """Mostly falls. A calm rise comes first, or a trend rule would have left the market anyway."""
    symbols, sessions = returns.shape
    if random.random() < 0.5:
        returns *= 0.5
        returns += log_uniform(random, 0.0005, 0.004)
    for day in random.integers(warmup, sessions, size=random.integers(2, 9)):
        size = min(log_uniform(random, 0.03, 0.6), LARGEST_MOVE)
        rows, move = _some(random, symbols), math.log(1 + size if random.random() < 0.3 else 1 - size)
        returns[rows, day] = move
        if random.random() < 0.4:  # it is made good within days
            recovery = int(random.integers(1, 10))
            returns[rows, day + 1 : day + 1 + recovery] -= move / recovery


def deep_drawdown(random: Generator, returns: Returns, warmup: int) -> None:
    """A fall of 25% to 92%, fast or slow, and often a recovery."""
    rows = _some(random, len(returns))
    fall = _period(random, returns, warmup, shortest=5, longest=200)
    depth, length = math.log(1 - random.uniform(0.25, 0.92)), fall.stop - fall.start
    returns[rows, fall] += depth / length
    if random.random() < 0.5:
        returns[rows, fall.stop : fall.stop + length] -= depth / length


def all_fall(random: Generator, returns: Returns, warmup: int) -> None:
    _drift_together(random, returns, warmup, -log_uniform(random, 0.0007, 0.004))


def all_rise(random: Generator, returns: Returns, warmup: int) -> None:
    _drift_together(random, returns, warmup, log_uniform(random, 0.0007, 0.006))


def one_dominates(random: Generator, returns: Returns, warmup: int) -> None:
    """In turns, one symbol is far calmer, wilder or stronger than the rest."""
    for row in random.permutation(len(returns))[: random.integers(1, 5)]:
        period = _period(random, returns, warmup, shortest=80, longest=400)
        returns[row, period] *= log_uniform(random, 0.03, 0.3) if random.random() < 0.7 else random.uniform(1, 5)
        if random.random() < 0.5:
            returns[row, period] += log_uniform(random, 0.001, 0.008)


def very_calm(random: Generator, returns: Returns, warmup: int) -> None:
    """Down to the volatility of a money-market fund, where floors and caps on leverage bind."""
    _set_volatility(random, returns, warmup, log_uniform(random, 0.0001, 0.002))


def very_wild(random: Generator, returns: Returns, warmup: int) -> None:
    _set_volatility(random, returns, warmup, log_uniform(random, 0.03, 0.09))


def flat_runs(random: Generator, returns: Returns, warmup: int) -> None:
    """Stale or pegged prices."""
    for _ in range(random.integers(1, 4)):
        returns[_some(random, len(returns)), _period(random, returns, warmup, shortest=3, longest=300)] = 0


def _drift_together(random: Generator, returns: Returns, warmup: int, drift: float) -> None:
    part = returns[:, _period(random, returns, warmup, shortest=200, longest=700)]
    part -= part.mean(axis=1, keepdims=True)
    part += drift * random.uniform(0.6, 1.4, (len(returns), 1))


def _set_volatility(random: Generator, returns: Returns, warmup: int, volatility: float) -> None:
    rows, period = _some(random, len(returns)), _period(random, returns, warmup, shortest=80, longest=600)
    shape = len(rows), period.stop - period.start
    returns[rows, period] = volatility * (random.standard_normal(shape) + random.normal(0, 0.1, (len(rows), 1)))


def _some(random: Generator, symbols: int) -> NDArray[np.intp]:
    """All of the rows, or about half."""
    return np.arange(symbols) if random.random() < 0.5 else random.permutation(symbols)[: (symbols + 1) // 2]


def _period(random: Generator, returns: Returns, warmup: int, *, shortest: int, longest: int) -> slice:
    """It ends after the warm-up."""
    sessions = returns.shape[1]
    stop = int(random.integers(warmup, sessions)) + 1
    return slice(max(stop - round(log_uniform(random, shortest, longest)), 0), stop)
