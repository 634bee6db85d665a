"""The indicators, to the last bit.

Every sum adds one term at a time, oldest first. `cumsum` does that; `sum` and rolling windows do
not, and one bit flips `price > sma` on a tie. Each function gives the values from its first index.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from parity_pipeline.calendars import Dates
from parity_pipeline.livefolio.terms import CalendarField, Feature, Kind
from parity_pipeline.prices.model import Closes


def indicator(feature: Feature, closes: Closes) -> Closes:
    """One value for each close, NaN before the first. `closes` carry any leverage already."""
    warmup = feature.warmup - feature.delay
    values = np.empty(len(closes))
    values[:warmup] = np.nan
    if warmup < len(closes):
        values[warmup:] = _FORMULAS[feature.kind](closes, feature.period)
    return values


def leveraged(closes: Closes, leverage: float, expense: float) -> Closes:
    """`y[i] = (y[i-1] * (1 + leverage * return)) * (1 - expense/252)`, from `y[0] = closes[0]`."""
    factors = np.full(2 * len(closes) - 1, 1 - expense / 252)
    factors[0] = closes[0]
    with np.errstate(all="ignore"):  # the caller refuses what is not finite
        factors[1::2] = 1 + leverage * _return(closes, 1)
        running: Closes = factors.cumprod()[::2]
    return running


def calendar_values(field: CalendarField, dates: Dates) -> Closes:
    """Each counts from 1, the week from Monday."""
    index = pd.DatetimeIndex(dates)
    fields = {
        "Month": index.month,
        "Day of Week": index.day_of_week + 1,
        "Day of Month": index.day,
        "Day of Year": index.day_of_year,
    }
    return np.asarray(fields[field.name], np.float64)


def _mean(values: Closes) -> float:
    return float(values.cumsum()[-1]) / len(values)


def _sma(closes: Closes, period: int) -> Closes:
    steps = np.concatenate((closes[:period], _difference(closes, period)))
    return np.add.accumulate(steps)[period - 1 :] / period


def _ema(closes: Closes, period: int) -> list[float]:
    weight = 2 / (period + 1)
    decay, value = 1 - weight, _mean(closes[:period])
    return [value] + [value := term + value * decay for term in (closes[period:] * weight).tolist()]


def _wilder(moves: Closes, period: int) -> Closes:
    value, kept, count = _mean(moves[:period]), period - 1.0, float(period)
    return np.array([value] + [value := (value * kept + move) / count for move in moves[period:].tolist()])


def _rsi(closes: Closes, period: int) -> Closes:
    changes = closes[1:] - closes[:-1]
    up, down = _wilder(np.maximum(changes, 0), period), _wilder(np.maximum(-changes, 0), period)
    with np.errstate(all="ignore"):
        return np.where(down == 0, 100.0, 100 - 100 / (1 + up / down))


def _difference(closes: Closes, period: int) -> Closes:
    return closes[period:] - closes[:-period]


def _return(closes: Closes, period: int) -> Closes:
    return _difference(closes, period) / closes[:-period]


def _volatility(closes: Closes, period: int) -> Closes:
    returns = closes[1:] / closes[:-1] - 1
    count = len(returns) - period + 1
    lags = [returns[lag : lag + count] for lag in range(period)]
    mean, variance = np.zeros(count), np.zeros(count)
    for lagged in lags:
        mean += lagged
    mean /= period
    for lagged in lags:
        deviation = lagged - mean
        deviation *= deviation
        variance += deviation
    return np.sqrt(variance / period)


def _drawdown(closes: Closes, period: int) -> Closes:
    highs, width = closes, 1
    while width < period:
        step = min(width, period - width)
        highs, width = np.maximum(highs[step:], highs[:-step]), width + step
    return (closes[period - 1 :] - highs) / highs


_FORMULAS: dict[Kind, Callable[[Closes, int], Closes | list[float]]] = {
    "price": lambda closes, _: closes,
    "sma": _sma,
    "ema": _ema,
    "rsi": _rsi,
    "return": _return,
    "return_abs": _difference,
    "volatility": _volatility,
    "drawdown": _drawdown,
}
