import re

import numpy as np
import pandas as pd
import pytest

from parity_pipeline.diagnose.formulas.recognition import Recogniser
from tests.diagnose.inquiries import sample_prices

PRICES = sample_prices()[["GLD", "SPY"]][:700].copy()
PRICES.iloc[:40, 1] = np.nan  # it lists late
CLOSE = PRICES["SPY"].dropna()
CHANGE = CLOSE.diff().dropna()


def seeded(series, n, **decay):
    return pd.concat([series[:n].rolling(n).mean()[-1:], series[n:]]).ewm(adjust=False, **decay).mean()


def rsi(average):
    return 100 - 100 / (1 + average(CHANGE.clip(lower=0)) / average(-CHANGE.clip(upper=0)))


def as_of(offset):
    return pd.Series(CLOSE.asof(CLOSE.index - offset).to_numpy(), CLOSE.index)


FORMULAS = {
    "^the 36-bar simple moving average .SMA. of SPY$": CLOSE.rolling(36).mean(),
    "37-bar simple.*as of 1 bar earlier": CLOSE.rolling(37).mean().shift(),
    "EMA, span 37.*adjust=True": CLOSE.ewm(span=37).mean(),
    "EMA, span 37.*adjust=False.*first close": CLOSE.ewm(span=37, adjust=False).mean(),
    "EMA, span 37.*seeded from the simple average": seeded(CLOSE, 37, span=37),
    "37-bar Wilder.*first close": CLOSE.ewm(alpha=1 / 37, adjust=False).mean(),
    "37-bar Wilder.*SMA": seeded(CLOSE, 37, alpha=1 / 37),
    "WMA": CLOSE.rolling(9).apply(lambda window: np.average(window, weights=range(1, 10)), raw=True),
    "RSI.9.*plain means": rsi(lambda moves: moves.rolling(9).mean()),
    "RSI.9.*Wilder.*SMA": rsi(lambda moves: seeded(moves, 9, alpha=1 / 9)),
    "RSI.9.*Wilder.*adjust=True": rsi(lambda moves: moves.ewm(com=8).mean()),
    "RSI.9.*EMA, span 9.*first change$": rsi(lambda moves: moves.ewm(span=9, adjust=False).mean()),
    "37-bar sample deviation.*simple returns.*root of 365": CLOSE.pct_change().rolling(37).std() * 365**0.5,
    "37-bar population deviation.*log returns$": np.log(CLOSE).diff().rolling(37).std(ddof=0),
    "37-bar sample variance.*closes": CLOSE.rolling(37).var(),
    "simple return over 37 bars, in percent": 100 * CLOSE.pct_change(37),
    "price ratio over 37 bars": CLOSE / CLOSE.shift(37),
    "log return over 37 calendar days": np.log(CLOSE / as_of(pd.Timedelta(days=37))),
    "return over 9 calendar months": CLOSE / as_of(pd.DateOffset(months=9)) - 1,
    "return over 9 months, from a month-end": CLOSE.groupby(CLOSE.index.to_period("M")).tail(1).pct_change(9),
    "return over 231 bars.*21 bars earlier": CLOSE.shift(21) / CLOSE.shift(252) - 1,
    "high of SPY over 38 bars": CLOSE.rolling(38).max(),
    "low of SPY over 37 calendar days": CLOSE.rolling("37D").min(),
    "drawdown.*over 36 bars": CLOSE / CLOSE.rolling(36, min_periods=1).max() - 1,
    "drawdown.*all its history, negated": 1 - CLOSE / CLOSE.cummax(),
}


def recognise(series):
    recogniser = Recogniser(PRICES, numbers=[9, 21, 37, 252])
    return recogniser.recognise(np.arange(len(PRICES)), series.reindex(PRICES.index).to_numpy(), ["GLD", "SPY"])


@pytest.mark.parametrize("words", FORMULAS)
def test_a_formula_is_named(words):
    assert re.search(words, recognise(FORMULAS[words]).words)


@pytest.mark.parametrize(
    "series",
    [
        CLOSE.rolling(37).median(),
        CLOSE.rolling(37).mean().round(2),
        CLOSE.ewm(halflife=9).mean(),
        CLOSE.rolling(37).mean().where(CLOSE.index.year > 2014, CLOSE.rolling(9).mean()),
    ],
)
def test_a_near_miss_gets_no_name(series):
    assert recognise(series) is None
