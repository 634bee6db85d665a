"""Small target histories for the causes' tests."""

from datetime import date

import numpy as np
import pandas as pd

from parity_pipeline import diff
from parity_pipeline.calendars import XNYS

SESSIONS = pd.DatetimeIndex(XNYS.sessions(date(2020, 1, 1), date(2022, 12, 31)).astype("datetime64[ns]"), name="date")
MONTH_ENDS = SESSIONS[~SESSIONS.to_period("M").duplicated(keep="last")]


def smooth(dates=SESSIONS, assets=("A", "B", "C"), seed=0):
    """Other weights on each date."""
    weights = np.random.default_rng(seed).uniform(0.2, 1, (len(dates), len(assets)))
    return pd.DataFrame(weights / weights.sum(axis=1, keepdims=True), dates, list(assets))


def switching(switches, first=(1.0, 0.0), second=(0.0, 1.0)):
    """Daily rows, which change between two allocations at these positions."""
    is_second = np.isin(np.arange(len(SESSIONS)), switches).cumsum() % 2 == 1
    return pd.DataFrame(np.where(is_second[:, None], second, first), SESSIONS, ["A", "B"])


def filled(rows):
    return rows.reindex(SESSIONS[rows.index[0] <= SESSIONS], method="ffill")


def closes(seed=1):
    moves = np.random.default_rng(seed).normal(0, 0.01, (len(SESSIONS), 3))
    return pd.DataFrame(100 * np.exp(moves.cumsum(axis=0)), SESSIONS, ["A", "B", "C"])


def realized(rows, prices):
    value = filled(rows) * (prices / filled(prices.loc[rows.index])).dropna()
    return value.div(value.sum(axis=1), axis=0)


def result(old, new, *prices, **options):
    return diff(old, new, *prices, **options).pairs[0]
