"""Inquiries made from two functions, with none of the pipeline."""

from functools import cache, partial
from pathlib import Path

import pandas as pd

from parity_pipeline.diagnose import feature, look_ahead, rules
from parity_pipeline.diagnose.programs import Inquiry, Program
from parity_pipeline.engines.function.local import LocalFunction

MISTAKES = Path(__file__).parent.parent / "data" / "mistakes"


@cache
def sample_prices():
    return pd.read_csv(MISTAKES / "prices.csv", index_col="date", parse_dates=True)


def carried_forward(sessions, result):
    rows = result.drop(columns="rebalance", errors="ignore").astype(float).dropna(how="all").fillna(0.0)
    rows.index = pd.DatetimeIndex(rows.index)
    return rows.sort_index().reindex(sessions, method="ffill").fillna(0.0)


def program(function, prices):
    function = LocalFunction(function) if callable(function) else function
    return Program(
        function.label,
        function,
        rerun=lambda other: carried_forward(other.index, function.call(other)),
        read=partial(carried_forward, prices.index),
    )


def inquiry_of(old, new, prices=None):
    prices = sample_prices() if prices is None else prices
    old, new = (side if isinstance(side, Program) else program(side, prices) for side in (old, new))
    return inquiry_with_targets(old, new, prices, old.rerun(prices), new.rerun(prices))


def inquiry_with_targets(old, new, prices, old_targets, new_targets):
    old_targets, new_targets = old_targets.align(new_targets, fill_value=0.0)
    differing = prices.index[((old_targets - new_targets).abs() > 1e-6).any(axis=1)]
    return Inquiry(old, new, prices, old_targets, new_targets, differing, tolerance=1e-6)


def first_finding(inquiry):
    return look_ahead.find(inquiry) or feature.find(inquiry) or rules.find(inquiry)
