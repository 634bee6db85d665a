"""Made-up prices for one pair: random walks, and closes laid on the sessions of its range."""

import math
from datetime import date, timedelta
from random import Random

import numpy as np

from parity_pipeline import days
from parity_pipeline.calendars import XNYS, Dates, Timeline
from parity_pipeline.io import limits
from parity_pipeline.livefolio.features import DatedFeatures, FeatureTable
from parity_pipeline.livefolio.terms import RATES, Feature
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.engine import V04Engine
from parity_pipeline.livefolio.v04.schema import Spec
from parity_pipeline.prices.model import Bars, Closes, Manifest, Prices
from parity_pipeline.prices.schema import required_sessions

_USUAL_SESSIONS = 1200  # in a range without a start
_SPARE_BARS = 300  # beyond the warm-up, for a symbol that listed long ago


class Markets:
    def __init__(self, strategy: Strategy, spec: Spec, *, start: date | None, end: date | None) -> None:
        self.features = list(dict.fromkeys(strategy.features + spec.features))
        self.read = sorted({feature.symbol for feature in self.features})
        self.warmup = max((feature.warmup for feature in self.features), default=0)
        # One symbol that is only held gives v0.3 trading days before any that it reads has listed.
        self.held_only = sorted(strategy.held.difference(self.read, RATES))[:1] or ([] if self.read else ["SPY"])
        self.signed = RATES.intersection(self.read) - {feature.symbol for feature in self.features if feature.divides}
        # Within price validation, and never wiping out a leveraged series.
        self._most_move = 0.4 / max([1, *(abs(feature.leverage or 1) / 2 for feature in self.features)])
        self._levels = _thresholds_on_levels(strategy)
        self._frequency = spec.frequency
        self._end = end or min(date(max(2025, (start or date.min).year + 3), 12, 31), limits.LAST_DATE)
        years = (self.warmup + _USUAL_SESSIONS + _SPARE_BARS) // 240 + 1
        earliest = date(max((start or self._end).year - years, limits.FIRST_DATE.year), 1, 1)
        # A few sessions past the end leave room for a symbol to list after the last rebalance.
        self._sessions: Dates = XNYS.sessions(earliest, min(self._end + timedelta(7), limits.LAST_DATE))
        self._in_range = int((self._sessions >= np.datetime64(start)).sum()) if start else _USUAL_SESSIONS
        self.most_bars = min(self._in_range + self.warmup + _SPARE_BARS, len(self._sessions))

    def closes(self, symbol: str, steps: Closes, level: float | None = None) -> Closes:
        """`steps[0]` is the log of the first close over `level`, and each later one a day's log return."""
        bounded = np.clip(steps, math.log(1 - self._most_move), math.log(1 + self._most_move))
        bounded[0] = steps[0]
        logs: Closes = np.clip(bounded.cumsum(), -24, 20)
        if symbol in self.signed:
            return (2 if level is None else level) + 4 * logs
        return (level if level and 0.01 < level < 1e6 else 100) * np.exp(logs)

    def random_walk(self, random: Random, *, staggered: bool, bars: int | None = None) -> dict[str, Bars]:
        """Calm and wild spells, from listings that may lie before the range or inside it."""
        noise = np.random.default_rng(random.getrandbits(32))
        length = bars or random.choice((self.most_bars, self._in_range + random.randint(-50, self.warmup + 50)))
        series = {}
        for symbol in self.read + self.held_only:
            own = random.randint(1, self.most_bars) if staggered and random.random() < 0.5 else length
            dates = self._sessions[-max(own, 2) :]
            if symbol in RATES and len(dates):
                dates = required_sessions(XNYS, dates[0].item(), dates[-1].item(), is_rate=True)
            if not len(dates):
                return {}
            spells = np.cumsum(noise.random(len(dates)) < random.choice((0.01, 0.05)))
            volatility = np.exp(noise.uniform(math.log(0.002), math.log(0.04), spells[-1] + 1))[spells]
            steps = volatility * (noise.normal(0, 0.15, spells[-1] + 1)[spells] + noise.normal(size=len(dates)))
            closes = self.closes(symbol, steps, random.choice(self._levels.get(symbol, [None])))
            series[symbol] = Bars(dates, closes.round(2) if symbol in self.signed else closes.round(6).clip(1e-6))
        return series

    def ending_on_a_rebalance(self, closes: dict[str, Closes], random: Random) -> dict[str, Bars]:
        """Each series' last close falls on the port's last rebalance, and then stands still.

        A symbol that is read and has no closes lists after that date.
        """
        after = self._sessions_after_last_rebalance()
        series = self.random_walk(random, staggered=False)
        for number, symbol in enumerate(self.read):
            own = np.pad(closes[symbol], (0, after), "edge") if symbol in closes else np.array([100.0 + number])
            if len(own) > len(self._sessions):
                return {}
            series[symbol] = Bars(self._sessions[-len(own) :], own)
        return series

    def _sessions_after_last_rebalance(self) -> int:
        timeline = Timeline(self._sessions)
        engine = V04Engine(DatedFeatures(FeatureTable(Prices({}, Manifest())), timeline))
        scheduled = engine.period_ends(self._frequency) & timeline.between(date.min, self._end)
        return len(timeline) - 1 - days.last(scheduled)


def _thresholds_on_levels(strategy: Strategy) -> dict[str, list[float | None]]:
    """For each symbol, the numbers that its price or average is compared with. A walk from there crosses them."""
    levels: dict[str, list[float | None]] = {}
    for signal in (signal for rule in strategy.rules for signal in rule.signals):
        for one, other in ((signal.left, signal.right), (signal.right, signal.left)):
            if isinstance(one, Feature) and one.kind in ("price", "sma", "ema") and isinstance(other, float):
                levels.setdefault(one.symbol, []).append(other)
    return levels
