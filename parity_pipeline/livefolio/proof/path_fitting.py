"""Bending a price path until its last bar gives the comparisons that a scenario asks for."""

import math
from collections.abc import Iterable
from random import Random

import numpy as np

from parity_pipeline.livefolio.indicators import indicator, leveraged
from parity_pipeline.livefolio.proof.atoms import Atom, Scenario
from parity_pipeline.livefolio.proof.layout import Layout
from parity_pipeline.livefolio.terms import LEVELS, RATES, CalendarField, Feature, Operand
from parity_pipeline.livefolio.v04.engine import OPERATORS, V04Engine
from parity_pipeline.prices.model import Closes

_STEPS = 2500
_WORK = 1_000_000  # fewer steps where each is costly
_PATIENCE = 500
_SPARE_BARS = 30
_NEAR = 1e-5  # a loss below which a tie is worth closing in on
_SCALES = {"rsi": 100.0, "volatility": 0.05, "return": 1.0, "drawdown": 1.0, "return_abs": 100.0}


def indicator_work(features: Iterable[Feature], bars: int) -> int:
    """About the microseconds that these features take on series of this length."""
    passes = sum(1 + feature.period // 10 if feature.kind == "volatility" else 1 for feature in features)
    return passes * (30 + bars // 5)


class PathFitter:
    """Hill climbing: a random change to one symbol's path is kept if it brings the comparisons no further off."""

    def __init__(self, scenario: Scenario, layout: Layout, random: Random) -> None:
        self._layout, self._random = layout, random
        self._noise = np.random.default_rng(random.getrandbits(32))
        self._results = {
            atom: result
            for atom, result in scenario.results.items()
            if not isinstance(atom.left, CalendarField) and not isinstance(atom.right, CalendarField)
        }
        operands = dict.fromkeys(operand for atom in self._results for operand in (atom.left, atom.right))
        self._features = [operand for operand in operands if isinstance(operand, Feature)]
        lengths = {
            symbol: scenario.ages.get(symbol, layout.universe.warmup + _SPARE_BARS) + 1 for symbol in layout.read
        }
        self._steps = {symbol: self._noise.normal(0, 0.01, length) for symbol, length in lengths.items() if length}
        self._closes = {symbol: layout.closes(symbol, steps) for symbol, steps in self._steps.items()}
        self._values = {feature: _last_value(feature, self._closes[feature.symbol]) for feature in self._features}

    def fit(self) -> dict[str, Closes] | None:
        """The closes of each symbol that has listed, or None if no fit was found."""
        work = indicator_work(self._features, self._layout.universe.warmup + _SPARE_BARS) + 2 * len(self._results)
        loss, stalled = self._loss(self._values), 0
        for step in range(min(_STEPS, _WORK // work) if self._features else 0):
            if not self._unmet(self._values) or stalled > _PATIENCE:
                break
            if loss < _NEAR and step % 10 == 0 and (tied := self._close_tie()):
                return tied
            feature = self._random.choice(self._features)
            steps = self._bend(self._steps[feature.symbol], feature, loss)
            closes = self._layout.closes(feature.symbol, steps)
            values = self._with(feature.symbol, closes)
            tried = self._loss(values)
            stalled = 0 if tried < loss * 0.99 else stalled + 1
            if tried <= max(loss, _NEAR / 2):  # drifting near a tie gives each attempt other last bits
                loss, self._values = tried, values
                self._steps[feature.symbol], self._closes[feature.symbol] = steps, closes
        return None if self._unmet(self._values) else self._closes

    def _bend(self, steps: Closes, feature: Feature, loss: float) -> Closes:
        """A trend, a change of volatility or a detour, mostly inside the window of `feature`."""
        random, steps = self._random, steps.copy()
        size = random.choice((-1, 1)) * math.exp(random.uniform(math.log(max(loss, 1e-9) / 3), 0))
        size = max(min(size, 1.0), -1.0)
        reach = min(len(steps) - 1, feature.warmup + 2) if random.random() < 0.7 else len(steps) - 1
        if reach < 1 or random.random() < 0.08:
            steps[0] += 2 * size
            return steps
        length = round(reach ** random.random())
        stop = len(steps) - random.choice((0, reach - length, random.randint(0, reach - length)))
        part, move = steps[stop - length : stop], random.random()
        if move < 0.5:
            part += size / length
        elif move < 0.75:
            part *= math.exp(size)
        elif move < 0.85:
            part += self._noise.normal(0, abs(size) / 20, length)
        else:
            part[0] += size / 3
            part[-1] -= size / 3
        return steps

    def _close_tie(self) -> dict[str, Closes] | None:
        """Bisect one close, down to its last bit, for the value that makes two sides exactly equal."""
        atom = self._unmet(self._values)[0]
        features = [operand for operand in (atom.left, atom.right) if isinstance(operand, Feature)]
        if not features:
            return None
        feature = self._random.choice(features)
        closes, bar = self._closes[feature.symbol].copy(), -1 - feature.delay

        def gap_at(close: float) -> float:
            closes[bar] = close
            left, right = _sides(atom, self._with(feature.symbol, closes))
            return left - right

        reach = 0.01 if feature.symbol in self._layout.universe.signed else 0.003 * closes[bar]
        low, high = closes[bar] - reach, closes[bar] + reach
        rising = gap_at(low) < 0
        if rising == (gap_at(high) < 0):
            return None
        while low < (middle := (low + high) / 2) < high and (gap := gap_at(middle)):
            low, high = (middle, high) if (gap < 0) == rising else (low, middle)
        return None if self._unmet(self._with(feature.symbol, closes)) else self._closes | {feature.symbol: closes}

    def _with(self, symbol: str, closes: Closes) -> dict[Feature, float]:
        return self._values | {one: _last_value(one, closes) for one in self._features if one.symbol == symbol}

    def _unmet(self, values: dict[Feature, float]) -> list[Atom]:
        return [atom for atom, result in self._results.items() if _holds(atom, *_sides(atom, values)) != result]

    def _loss(self, values: dict[Feature, float]) -> float:
        loss = 0.0
        for atom in self._unmet(values):
            left, right = _sides(atom, values)
            loss += abs(left - right) / (_scale(atom) or abs(left) + abs(right) + 1e-300) + 1e-12
        return loss if math.isfinite(loss) else 1e9


def _scale(atom: Atom) -> float | None:
    """The size of the values that it compares, unless that follows the price."""
    feature = next((operand for operand in (atom.left, atom.right) if isinstance(operand, Feature)), None)
    if feature is None:
        return 1.0
    return 10.0 if feature.symbol in RATES and feature.kind in LEVELS else _SCALES.get(feature.kind)


def _last_value(feature: Feature, closes: Closes) -> float:
    if feature.leverage is not None:
        closes = leveraged(closes, feature.leverage, feature.expense)
    closes = closes[: len(closes) - feature.delay]
    if feature.kind not in ("sma", "ema", "rsi"):  # these alone keep a trace of older bars
        closes = closes[-feature.period - 1 :]
    return float(indicator(feature, closes)[-1]) if len(closes) else math.nan


def _sides(atom: Atom, values: dict[Feature, float]) -> tuple[float, float]:
    def value(operand: Operand) -> float:
        assert not isinstance(operand, CalendarField)
        return values[operand] if isinstance(operand, Feature) else operand

    right = value(atom.right)
    return value(atom.left), V04Engine.edges(atom.band, right)[atom.edge] if atom.band else right


def _holds(atom: Atom, left: float, right: float) -> bool:
    return bool(OPERATORS[atom.op](left, right))
