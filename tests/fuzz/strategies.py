"""Model-written and model-labelled pairs. `RIGHT` differ only at a tie, and `HIDDEN` only on unusual prices."""

from collections import deque
from functools import partial

import numpy as np
import pandas as pd

BASKET = ["EFA", "GLD", "SPY", "TLT"]


def switch(risk_on):
    return pd.DataFrame({"SPY": risk_on, "IEF": ~risk_on}).astype(float)


def month_starts(table, prices):
    return table[table.index.isin(prices.index[~prices.index.to_period("M").duplicated()])]


def returns_of(prices):
    return prices / prices.shift(1) - 1


def rsi_of(close, bars):
    change = close.diff()
    up, down = (side.clip(lower=0).ewm(alpha=1 / bars, adjust=False).mean() for side in (change, -change))
    return 100 * up / (up + down)


def trend(prices, unless=None):
    close = prices["SPY"].dropna()
    average = close.rolling(100).mean()
    risk_on = close > average
    if unless:
        risk_on &= ~unless(close, prices.loc[close.index])
    return switch(risk_on)[average.notna()]


def trend_streaming(prices):
    window, total, rows = deque(), 0.0, {}
    for day, close in prices["SPY"].dropna().items():
        window.append(close)
        total += close
        if len(window) > 100:
            total -= window.popleft()
        if len(window) == 100:
            rows[day] = close > total / 100
    return switch(pd.Series(rows, dtype=bool))


def inverse_volatility(prices, floor=0.0, cap=1.0, least=0.0):
    inverse = 1 / returns_of(prices[BASKET]).rolling(40).std().dropna().clip(lower=floor)
    weights = inverse.div(inverse.sum(axis=1), axis=0).clip(upper=cap)
    return month_starts(weights.mask(weights < least, 0.0), prices)


def inverse_volatility_by_windows(prices):
    moves = returns_of(prices[BASKET]).dropna()
    rows = {}
    for day in month_starts(moves.iloc[39:], prices).index:
        stop = moves.index.get_loc(day) + 1
        with np.errstate(all="ignore"):
            inverse = 1 / moves.to_numpy()[stop - 40 : stop].std(axis=0, ddof=1)
            rows[day] = inverse / inverse.sum()
    return pd.DataFrame.from_dict(rows, orient="index", columns=BASKET)


def z_score(prices):
    close = prices["SPY"].dropna()
    score = (close - close.rolling(20).mean()) / close.rolling(20).std()
    return (0.5 - score / 4).clip(0, 1).fillna(0.5).iloc[19:].to_frame("SPY")


def z_score_by_windows(prices):
    close = prices["SPY"].dropna()
    if len(close) < 20:
        return pd.DataFrame(columns=["SPY"])
    windows = np.lib.stride_tricks.sliding_window_view(close.to_numpy(), 20)
    with np.errstate(all="ignore"):
        score = (windows[:, -1] - windows.mean(axis=1)) / windows.std(axis=1, ddof=1)
    return pd.DataFrame({"SPY": np.clip(0.5 - np.nan_to_num(score) / 4, 0, 1)}, close.index[19:])


def least_variance(prices, solve=np.linalg.solve):
    moves = returns_of(prices[BASKET]).dropna()
    rows = {}
    for day in month_starts(moves.iloc[59:], prices).index:
        raw = solve(np.cov(moves.loc[:day].to_numpy()[-60:].T), np.ones(len(BASKET)))
        rows[day] = raw / raw.sum()
    return pd.DataFrame.from_dict(rows, orient="index", columns=BASKET)


def rotation(prices, veto=None, logs=False):
    momentum = month_starts((np.log(prices).diff(126) if logs else prices / prices.shift(126) - 1).dropna(), prices)
    weights = (momentum.rank(axis=1, ascending=False, method="first") <= 2) / 2
    return weights.mask(veto(momentum), 0.0, axis=0) if veto else weights


def volatility_target(prices, most=np.inf, least=0.0):
    volatility = returns_of(prices["SPY"]).rolling(40).std().dropna() * 252**0.5
    return (0.1 / volatility.clip(lower=0.001)).clip(least, most).to_frame("SPY")


def breakout(prices):
    close = prices["SPY"].dropna()
    return switch(close >= close.rolling(50).max())


def breakout_over_the_rest(prices):
    close = prices["SPY"].dropna()
    return switch(close > close.shift(1).rolling(49).max())


def zeros_in_warmup(prices):
    return trend(prices).reindex(prices.index, fill_value=0.0)


RIGHT = {
    "running-sum": (trend, trend_streaming),
    "zeros-in-warm-up": (zeros_in_warmup, trend),
    "no-floor": (inverse_volatility, inverse_volatility_by_windows),
    "z-score": (z_score, z_score_by_windows),
    "inverse-matrix": (least_variance, partial(least_variance, solve=lambda left, right: np.linalg.inv(left) @ right)),
    "log-momentum": (rotation, partial(rotation, logs=True)),
    "breakout": (breakout, breakout_over_the_rest),
}

_EXITS = {
    "fall-of-35%-in-a-day": lambda close, prices: (returns_of(close) < -0.35).rolling(30).max() > 0,
    "rise-of-20%-in-a-day": lambda close, prices: returns_of(close) > 0.2,
    "15-rises-in-a-row": lambda close, prices: (close.diff() > 0).rolling(15).sum() == 15,
    "rsi-over-95": lambda close, prices: (rsi_of(close, 14) > 95) & (close.expanding().count() > 100),
    "50%-over-the-average": lambda close, prices: close > 1.5 * close.rolling(200).mean(),
    "volatility-over-80%": lambda close, prices: returns_of(close).rolling(60).std() * 252**0.5 > 0.8,
    "under-5-dollars": lambda close, prices: close < 5,
    "over-10,000-dollars": lambda close, prices: close > 10_000,
    "stale-for-10-days": lambda close, prices: returns_of(close).abs().rolling(10).max() < 1e-6,
    "bonds-and-gold-crash": lambda close, prices: (returns_of(prices[["GLD", "TLT"]]) < -0.06).all(axis=1),
    "moves-with-bonds": lambda close, prices: returns_of(close).rolling(60).corr(returns_of(prices["TLT"])) > 0.9,
    "moves-against-shares": lambda close, prices: returns_of(close).rolling(60).corr(returns_of(prices["QQQ"])) < -0.6,
    "far-below-a-3-year-high": lambda close, prices: close < 0.4 * close.rolling(756).max(),
}
HIDDEN = {name: (partial(trend, unless=rule), trend) for name, rule in _EXITS.items()} | {
    "floor-of-1%": (partial(inverse_volatility, floor=0.0006), partial(inverse_volatility, floor=0.0001)),
    "cap-of-85%": (partial(inverse_volatility, floor=1e-4, cap=0.85), partial(inverse_volatility, floor=1e-4)),
    "dust-under-2%": (partial(inverse_volatility, floor=1e-4, least=0.02), partial(inverse_volatility, floor=1e-4)),
    "leverage-of-10": (partial(volatility_target, most=10), volatility_target),
    "at-least-10%": (partial(volatility_target, least=0.1), volatility_target),
    "all-down-20%": (partial(rotation, veto=lambda momentum: (momentum < -0.2).all(axis=1)), rotation),
    "all-up-20%": (partial(rotation, veto=lambda momentum: (momentum > 0.2).all(axis=1)), rotation),
    "one-up-200%": (partial(rotation, veto=lambda momentum: (momentum > 2).any(axis=1)), rotation),
}
