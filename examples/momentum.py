"""On each month's first session, hold the two assets that rose most in 126 sessions, weighted by inverse volatility."""

import pandas as pd


def weights(prices: pd.DataFrame) -> pd.DataFrame:
    momentum = prices / prices.shift(126) - 1
    volatility = (prices / prices.shift() - 1).rolling(63).std()
    is_chosen = momentum.rank(axis="columns", ascending=False, method="first") <= 2
    inverse = (1 / volatility).where(is_chosen, 0.0)
    targets = inverse.div(inverse.sum(axis="columns"), axis="index")
    starts_month = prices.index.to_series().dt.month.diff() != 0
    return targets[starts_month & momentum.notna().all(axis="columns")]
