"""Seeded strategies with known corruptions. `python -m tests.diagnose.generated FROM TO` scores those seeds."""

import sys
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from parity_pipeline import diff
from parity_pipeline.calendars import Calendar

FEW, SMOOTH = ("switch", "mixes", "top"), ("inverse", "long_short", "sized")
PERIODS = {"week": "W", "month": "M", "quarter": "Q"}


@dataclass(frozen=True)
class Strategy:
    style: str
    period: str  # or `day`
    on_last: bool  # of the period's sessions, or else the first
    lookback: int
    is_filled: bool  # it has a row for every session
    threshold: float = 0.0
    mix: float = 0.6

    def signal(self, closes):
        """What it would hold on each session."""
        returns, momentum = closes.pct_change(), closes.pct_change(self.lookback)
        risk = returns.rolling(self.lookback).std()
        is_up = momentum.iloc[:, 0] > self.threshold
        weights = closes * 0
        if self.style == "switch":
            weights.iloc[:, 0], weights.iloc[:, 1] = is_up * 1.0, ~is_up * 1.0
        elif self.style == "mixes":
            weights.iloc[:, 0], weights.iloc[:, 1] = np.where(is_up, self.mix, 0.2), np.where(is_up, 1 - self.mix, 0.5)
            weights.iloc[:, 2] = np.where(is_up, 0, 0.3)
        elif self.style == "top":
            weights = ((momentum.rank(axis=1, ascending=False) <= 2) & (momentum > self.threshold - 0.05)) / 2
        elif self.style == "inverse":
            weights = (1 / risk).div((1 / risk).sum(axis=1), axis=0)
        elif self.style == "long_short":
            scores = momentum.sub(momentum.mean(axis=1), axis=0)
            weights = scores.div(scores.abs().sum(axis=1), axis=0)
        else:
            weights.iloc[:, 0] = (0.007 / risk.iloc[:, 0]).clip(upper=1)
        return weights.iloc[70:]

    def rows(self, closes):
        signal = self.signal(closes)
        if self.period == "day":
            return signal
        periods = signal.index.to_period(PERIODS[self.period])
        return signal[~periods.duplicated(keep="last" if self.on_last else "first")].iloc[1:-1]

    def written(self, rows, closes):
        return filled(rows, closes) if self.is_filled or self.period == "day" else rows

    def targets(self, closes):
        return self.written(self.rows(closes), closes)


def filled(rows, closes):
    return rows.reindex(closes.index[closes.index >= rows.index[0]], method="ffill")


def late_start(strategy, closes, targets, rng):
    return targets.iloc[rng.integers(1, len(targets) // 3 + 2) :]


def stops_early(strategy, closes, targets, rng):
    return targets.iloc[: -rng.integers(1, len(targets) // 3 + 2)]


def holes(strategy, closes, targets, rng):
    if strategy.is_filled:
        return targets.drop(targets.index[rng.choice(np.arange(5, len(targets) - 5), 4, replace=False)])
    return None


def renamed(strategy, closes, targets, rng):
    return targets.rename(columns={name: f"{name}.X" for name in targets.columns[: rng.integers(1, 4)]})


def swapped(strategy, closes, targets, rng):
    return targets.rename(columns={"A0": "A1", "A1": "A0"})


def extra_column(strategy, closes, targets, rng):
    return targets.assign(turnover=rng.random(len(targets)))


def scaled(strategy, closes, targets, rng):
    return targets * rng.choice([100, 0.98, 0.995, 2, -1, 1 / 3, 1e6])


def drifting(strategy, closes, targets, rng):
    if strategy.period == "day" or strategy.style == "switch":
        return None
    rows = strategy.rows(closes)
    held = filled(rows, closes)
    value = held * (closes.loc[held.index] / filled(closes.loc[rows.index], closes))
    return value.div(1 + (value - held).sum(axis=1), axis=0)


def rounded(strategy, closes, targets, rng):
    if strategy.style in SMOOTH:
        unit = 10.0 ** rng.integers(2, 6)
        return (np.round if rng.random() < 0.7 else np.trunc)(targets * unit) / unit
    return None


def delayed(strategy, closes, targets, rng):
    later = closes.index.get_indexer(targets.index) + rng.choice([1, 1, 2, 5, -1])
    return targets[later < len(closes)].set_axis(closes.index[later[later < len(closes)]])


def a_row_late(strategy, closes, targets, rng):
    return strategy.written(strategy.rows(closes).shift(1).iloc[1:], closes)


def other_day(strategy, closes, targets, rng):
    if strategy.period != "day":
        return replace(strategy, on_last=not strategy.on_last).targets(closes)
    return None


def other_period(strategy, closes, targets, rng):
    period = rng.choice([one for one in ("day", *PERIODS) if one != strategy.period])
    return replace(strategy, period=period).targets(closes)


def skipped(strategy, closes, targets, rng):
    rows = strategy.rows(closes)
    if strategy.period != "day" and len(rows) > 10 and (strategy.style in SMOOTH or not strategy.is_filled):
        return strategy.written(
            rows.drop(rows.index[rng.choice(np.arange(2, len(rows) - 2), 3, replace=False)]), closes
        )
    return None


def mistyped(strategy, closes, targets, rng):
    if strategy.style == "mixes":
        return replace(strategy, mix=0.7).targets(closes)
    return None


def in_money(strategy, closes, targets, rng):
    if strategy.style not in ("switch", "sized"):
        return targets.mul(1e5 * closes.iloc[:, -1].loc[targets.index] / closes.iloc[0, -1], axis=0)
    return None


def other_lookback(strategy, closes, targets, rng):
    return replace(strategy, lookback=strategy.lookback + int(rng.choice([1, 2, 5]))).targets(closes)


def other_threshold(strategy, closes, targets, rng):
    return replace(strategy, threshold=rng.choice([0.003, 0.01, 0.03])).targets(closes)


def noise(strategy, closes, targets, rng):
    return targets + (targets != 0) * rng.normal(0, rng.choice([1e-5, 1e-3, 1e-2]), targets.shape)


def one_cell(strategy, closes, targets, rng):
    wrong = targets.copy()
    wrong.iloc[rng.integers(2, len(targets) - 2), 0] += 0.07
    return wrong


CORRUPTIONS = {
    late_start: "late_start",
    stops_early: "missing_rows",
    holes: "missing_rows",
    renamed: "asset",
    swapped: "asset",
    extra_column: "asset",
    scaled: "scale",
    drifting: "drift",
    rounded: "rounding",
    delayed: "delay",
    a_row_late: "delay",
    other_day: "schedule",
    other_period: "schedule",
    skipped: "schedule",
    mistyped: "weights",
    in_money: "scale",
    other_lookback: "unexplained",
    other_threshold: "unexplained",
    noise: "unexplained",
    one_cell: "unexplained",
}
SECOND = (late_start, stops_early, renamed, scaled)


def trial(seed):
    """What was done to a strategy, the causes that are true, and the pair's result. None if nothing differs."""
    rng = np.random.default_rng(seed)
    calendar = str(rng.choice(["XNYS", "XNYS", "XLON", "24/7"]))
    sessions = Calendar(calendar).sessions(date(2012, 1, 1), date(2023, 12, 31))[rng.integers(400) :]
    index = pd.DatetimeIndex(sessions[: rng.choice([500, 1000, 2500])].astype("datetime64[ns]"), name="date")
    moves = rng.normal(2e-4, 0.01, (len(index), rng.choice([3, 5, 12])))
    closes = pd.DataFrame(100 * np.exp(moves.cumsum(axis=0)), index).add_prefix("A")
    period = str(rng.choice(["day", "week", "month", "month", "quarter"]))
    strategy = Strategy(
        style=str(rng.choice(FEW + SMOOTH)),
        period=period,
        on_last=rng.random() < 0.6,
        lookback=int(rng.integers(15, 60)),
        is_filled=period == "day" or rng.random() < 0.5,
    )
    right = wrong = strategy.targets(closes)
    done = [list(CORRUPTIONS)[seed % len(CORRUPTIONS)]]
    if len(right) > 4 and rng.random() < 0.15 and CORRUPTIONS[done[0]] != "unexplained":
        done.append(SECOND[rng.integers(len(SECOND))])
    for corruption in done:
        if len(wrong) < 5 or (wrong := corruption(strategy, closes, wrong, rng)) is None:
            return None
    sides = (right, wrong) if rng.random() < 0.7 else (wrong, right)
    pair = diff(*sides, closes if rng.random() < 0.5 else None, calendar=calendar).pairs[0]
    names = "+".join(corruption.__name__ for corruption in done)
    return (names, {CORRUPTIONS[one] for one in done}, pair, strategy) if pair.cause else None


def score(causes, pair):
    if pair.cause in causes:
        return "rightly unexplained" if pair.cause == "unexplained" else "true"
    return "unexplained" if pair.cause == "unexplained" else "false"


if __name__ == "__main__":
    scores = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        if tried := trial(seed):
            names, causes, pair, strategy = tried
            scores[outcome := score(causes, pair)] += 1
            if outcome in ("false", "unexplained"):
                print(seed, outcome, names, pair.cause, strategy, pair.finding.replace("\n", " "))
    print(dict(scores))
