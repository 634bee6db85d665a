"""Ordinary markets, as log returns with a row for each symbol and a column for each session."""

import math
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Returns: TypeAlias = NDArray[np.float64]


def log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def steady(random: Generator, symbols: int, sessions: int) -> Returns:
    """Each symbol keeps a volatility and a drift such as a fund has."""
    volatility = np.exp(random.uniform(math.log(0.004), math.log(0.02), (symbols, 1)))
    return volatility * (_shocks(random, symbols, sessions) + random.normal(0.03, 0.04, (symbols, 1)))


def spells(random: Generator, symbols: int, sessions: int) -> Returns:
    """Calm and wild spells, which each symbol has on its own dates."""
    spell = _spell_numbers(random, symbols, sessions)
    count = spell.max() + 1
    volatility = np.exp(random.uniform(math.log(0.002), math.log(0.04), count))[spell]
    returns: Returns = volatility * (_shocks(random, symbols, sessions) + random.normal(0, 0.15, count)[spell])
    return returns


def trends(random: Generator, symbols: int, sessions: int) -> Returns:
    """Drifts that outweigh the noise, which gives streaks and an RSI near either end."""
    spell = _spell_numbers(random, symbols, sessions)
    drift: Returns = random.normal(0, log_uniform(random, 0.001, 0.006), spell.max() + 1)[spell]
    return drift + log_uniform(random, 0.001, 0.01) * _shocks(random, symbols, sessions)


def sideways(random: Generator, symbols: int, sessions: int) -> Returns:
    """Prices that keep coming back, so that they cross their averages and each other often."""
    walk = _shocks(random, symbols, 2 * sessions + 1).cumsum(axis=1)
    memory = min(round(log_uniform(random, 2, 40)), sessions)
    recent: Returns = walk[:, memory : memory + sessions + 1] - walk[:, : sessions + 1]
    return log_uniform(random, 0.003, 0.02) * np.diff(recent)


def resampled(random: Generator, history: Returns, sessions: int) -> Returns:
    """Blocks of `history`, the same for all symbols. They may change places, or be mirrored or magnified."""
    symbols, length = history.shape
    block = round(log_uniform(random, 10, 250))
    starts = random.integers(length, size=sessions // block + 1)
    returns = history[:, (starts[:, np.newaxis] + np.arange(block)).ravel()[:sessions] % length]
    if (unlisted := np.isnan(returns)).any():
        returns = np.where(unlisted, steady(random, symbols, sessions), returns)
    if random.random() < 0.5:
        returns = returns[random.permutation(symbols)] * random.choice((-1, 1)) * log_uniform(random, 0.5, 2.5)
    return returns


def _shocks(random: Generator, symbols: int, sessions: int) -> Returns:
    """Of variance 1. The symbols move by themselves, with a common factor, or against it."""
    lowest, highest = ((-0.2, 0.2), (-0.9, 0.9), (0.3, 0.8), (0.9, 0.99))[random.integers(4)]
    loading = random.uniform(lowest, highest, (symbols, 1))
    own = random.standard_normal((symbols, sessions))
    shocks: Returns = loading * random.standard_normal(sessions) + np.sqrt(1 - loading**2) * own
    return shocks


def _spell_numbers(random: Generator, symbols: int, sessions: int) -> NDArray[np.intp]:
    begins = random.random((symbols, sessions)) < log_uniform(random, 0.005, 0.05)
    begins[:, 0] = True
    return begins.cumsum().reshape(symbols, sessions)
