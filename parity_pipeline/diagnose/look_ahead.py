"""The cause `look_ahead`: on mismatched dates, one side's target moves when only later prices are altered."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from parity_pipeline.diagnose.programs import SIDES, Finding, Inquiry, Side, unrepeatable_side
from parity_pipeline.errors import InputError

Alteration = Literal["against", "in favour", "flat"]  # of the assets that the side holds

_ALTERATIONS: tuple[Alteration, ...] = ("against", "in favour", "flat")
_DAILY_SHOCK = 0.2  # in logs; with the noise it stays under the move that price validation refuses
_SHOCKED_SESSIONS = 4
_NOISE = 0.03
_SCREENED_SESSIONS = 400  # past the date: more than any usual window, which would otherwise give NaN


def find(inquiry: Inquiry) -> Finding | None:
    days = _days_to_probe(inquiry)
    dependent = {side: _dependent_days(inquiry, side, days) for side in SIDES}
    for side, other in (SIDES, SIDES[::-1]):
        # A look-ahead that both sides share, or that touches few of the mismatches, is not why they differ.
        if 2 * len(dependent[side]) > len(days) and not dependent[other] and not unrepeatable_side(inquiry, side):
            return Finding(
                "look_ahead",
                f"The {side} side ({inquiry.program(side).label}) looks ahead: its target for "
                f"{dependent[side][0]:%Y-%m-%d}, a mismatched date, changes when only later prices are altered. "
                "Look for a negative shift, a centred window, a backward fill, or a statistic of the whole sample.",
            )
    return None


def _days_to_probe(inquiry: Inquiry) -> list[pd.Timestamp]:
    """Up to three mismatched dates on which a decision was taken, best where a run of mismatches starts."""
    sessions = inquiry.old_targets.index
    differs = sessions.isin(inquiry.differing) & (sessions < inquiry.prices.index[-1])
    starts = differs & ~np.append(False, differs[:-1])
    moves = np.zeros(len(sessions), dtype=bool)
    for side in SIDES:
        moves |= (np.diff(inquiry.targets(side).to_numpy(float), axis=0, prepend=0) != 0).any(axis=1)
    days = sessions[starts if starts.sum() >= 5 else starts | (differs & moves)]
    return list(dict.fromkeys(days[[0, len(days) // 4, len(days) // 2]])) if len(days) else []


def _dependent_days(inquiry: Inquiry, side: Side, days: list[pd.Timestamp]) -> list[pd.Timestamp]:
    if inquiry.program(side).rerun is None or not days or not _shows_any_sign(inquiry, side, days):
        return []
    return [
        day
        for day in days
        if any(_changes(inquiry, side, day, _altered(inquiry, side, day, how)) for how in _ALTERATIONS)
    ]


def _shows_any_sign(inquiry: Inquiry, side: Side, days: list[pd.Timestamp]) -> bool:
    """A quick screen, on prices that also end some time after the date. Only whole histories can accuse."""
    for day, how in _screening(days):
        end = int(inquiry.prices.index.searchsorted(day)) + _SCREENED_SESSIONS
        if _changes(inquiry, side, day, _altered(inquiry, side, day, how, end)) is not False:
            return True
    return False


def _screening(days: list[pd.Timestamp]) -> Iterator[tuple[pd.Timestamp, Alteration]]:
    """Most of the dates must be dependent, so one of the first two is."""
    yield from ((day, how) for day in days[:2] for how in _ALTERATIONS[:2])
    yield days[0], "flat"


def _changes(inquiry: Inquiry, side: Side, day: pd.Timestamp, prices: pd.DataFrame) -> bool | None:
    """Whether the side's target for `day` is another on these prices, or None if it fails on them."""
    rerun = inquiry.program(side).rerun
    assert rerun
    try:
        targets = rerun(prices)
    except InputError:
        return None
    given = inquiry.targets(side).loc[[day]]
    gaps = given.sub(targets.reindex([day], fill_value=0.0), fill_value=0.0).abs()
    return bool((gaps.to_numpy() > inquiry.tolerance).any())


def _altered(inquiry: Inquiry, side: Side, day: pd.Timestamp, how: Alteration, end: int | None = None) -> pd.DataFrame:
    """The prices with those after `day` altered. Every date and every gap is kept."""
    prices = inquiry.prices.iloc[:end]
    closes = prices.to_numpy(float, copy=True)
    first = int(prices.index.searchsorted(day, side="right"))
    later = closes[first:]
    noise = np.random.default_rng(0).uniform(-_NOISE, _NOISE, later.shape)
    if how == "flat":
        level = prices.iloc[:first].ffill().iloc[-1].fillna(prices.mean()).to_numpy(float)
        later[:] = np.where(np.isnan(later), np.nan, level * (1 + noise / 1000))
    else:
        held = inquiry.targets(side).loc[[day]].reindex(columns=prices.columns, fill_value=0.0).to_numpy(float)[0]
        direction = np.where((held > held.mean()) == (how == "in favour"), 1, -1)
        sizes = _DAILY_SHOCK * np.linspace(0.7, 1, len(held))  # unequal, so that ratios of prices move too
        steps = np.minimum(np.arange(1, len(later) + 1), _SHOCKED_SESSIONS)
        later *= np.exp(np.outer(steps, direction * sizes) + noise)
    return pd.DataFrame(closes, index=prices.index, columns=prices.columns)
