"""Looking for prices on which the gate really fails a pair."""

import math
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import islice
from random import Random

import numpy as np

from parity_pipeline import days
from parity_pipeline.calendars import XNYS, Dates, Timeline
from parity_pipeline.io import limits
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.features import DatedFeatures, FeatureTable
from parity_pipeline.livefolio.proof.climb import Climb, closes_from
from parity_pipeline.livefolio.proof.formula import warmup_of
from parity_pipeline.livefolio.proof.solver import Argument
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.engine import V04Engine
from parity_pipeline.livefolio.v04.schema import Spec
from parity_pipeline.prices.ingest import PriceFiles, ingest
from parity_pipeline.prices.model import Bars, Closes, Manifest, Prices
from parity_pipeline.prices.validation import validate
from parity_pipeline.settings import Accepted

_FIRST_WALKS, _LATER_WALKS, _SCENARIOS = 6, 150, 12


class Search:
    def __init__(
        self,
        strategy: Strategy,
        spec: Spec,
        argument: Argument,
        *,
        start: date | None,
        end: date | None,
        fails: Callable[[Prices], bool],
        seed: int,
    ) -> None:
        self._start, self._argument, self._fails = start, argument, fails
        features = strategy.features + spec.features
        self._frequency, self._random = spec.frequency, Random(seed)
        self._symbols = sorted({feature.symbol for feature in features} or strategy.held or {"SPY"})
        self._warmup = warmup_of(features)
        # Within price validation, and never wiping out a leveraged series.
        self._most_move = 0.4 / max([1, *(abs(feature.leverage or 1) / 2 for feature in features)])
        end = end or min(date(max(2025, (start or date.min).year + 3), 12, 31), limits.LAST_DATE)
        years = (self._warmup + 1600) // 240 + 1
        earliest = date(max((start or end).year - years, limits.FIRST_DATE.year), 1, 1)
        self._sessions: Dates = XNYS.sessions(earliest, end)

    def counterexample(self) -> bytes | None:
        """A CSV that passes validation and fails the pair, as read back from its own bytes."""
        for closes in self._candidates():
            if self._fails(self._prices(closes)):
                data = _to_csv(self._sessions, closes)
                prices = validate(ingest(PriceFiles([(File("counterexample.csv", data), None)])), Accepted())
                if not prices.manifest.faults and self._fails(prices):
                    return data
        return None

    def _candidates(self) -> Iterator[dict[str, Closes]]:
        """Each ends on the range's last session."""
        if not len(self._sessions):
            return
        yield from (self._walk() for _ in range(_FIRST_WALKS))
        after = self._sessions_after_last_rebalance()
        for scenario in islice(self._argument.scenarios(), _SCENARIOS):
            fits = scenario.age + after < len(self._sessions)
            if fits and (closes := Climb(scenario, self._symbols, self._most_move, self._random).run()):
                yield {symbol: np.pad(own, (0, after), "edge") for symbol, own in closes.items()}
        yield from (self._walk() for _ in range(_LATER_WALKS))

    def _walk(self) -> dict[str, Closes]:
        """Calm and wild spells, from a start that may lie before the range or inside it."""
        in_range = int((self._sessions >= np.datetime64(self._start)).sum()) if self._start else 1200
        length = in_range + self._random.choice((self._warmup + 300, self._random.randint(-50, self._warmup + 50)))
        length = min(max(length, 2), len(self._sessions))
        noise = np.random.default_rng(self._random.getrandbits(32))
        closes = {}
        for symbol in self._symbols:
            spells = np.cumsum(noise.random(length) < self._random.choice((0.01, 0.05)))
            volatility = np.exp(noise.uniform(math.log(0.002), math.log(0.04), spells[-1] + 1))[spells]
            steps = volatility * (noise.normal(0, 0.15, spells[-1] + 1)[spells] + noise.normal(size=length))
            steps[0] = math.log(100)
            closes[symbol] = closes_from(steps, self._most_move).round(6)
        return closes

    def _sessions_after_last_rebalance(self) -> int:
        timeline = Timeline(XNYS.sessions(self._sessions[0].item(), self._sessions[-1].item() + timedelta(10)))
        engine = V04Engine(DatedFeatures(FeatureTable(self._prices({})), timeline))
        count = len(self._sessions)
        return count - (engine.period_ends(self._frequency) & days.before(count)).bit_length()

    def _prices(self, closes: dict[str, Closes]) -> Prices:
        return Prices({symbol: Bars(self._sessions[-len(own) :], own) for symbol, own in closes.items()}, Manifest())


def _to_csv(sessions: Dates, closes: dict[str, Closes]) -> bytes:
    """In the long layout, which no symbol's name can make ambiguous."""
    rows = [
        f"{day},{symbol},{close!r}\n"
        for symbol, own in closes.items()
        for day, close in zip(sessions[-len(own) :].tolist(), own.tolist(), strict=True)
    ]
    return "".join(["date,symbol,close\n", *rows]).encode()
