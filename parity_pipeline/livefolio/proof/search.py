"""Looking for prices on which the gate really fails a pair."""

import math
from collections.abc import Iterator
from datetime import date
from itertools import islice
from random import Random

import numpy as np

from parity_pipeline.calendars import XNYS, Dates
from parity_pipeline.errors import InputError
from parity_pipeline.gate.stages import Gate
from parity_pipeline.io import limits
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.proof.climb import Climb, closes_from
from parity_pipeline.livefolio.proof.formula import warmup_of
from parity_pipeline.livefolio.proof.solver import Argument
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.prices.ingest import PriceFiles, ingest
from parity_pipeline.prices.model import Bars, Closes, Manifest, Prices
from parity_pipeline.prices.validation import validate
from parity_pipeline.settings import Accepted, Settings

_FIRST_WALKS, _LATER_WALKS, _SCENARIOS = 6, 150, 12


class Search:
    def __init__(self, pair: Pair, argument: Argument, settings: Settings, seed: int) -> None:
        assert pair.strategy and pair.spec
        self._pair, self._argument, self._settings = pair, argument, settings
        self._frequency, self._random = pair.spec.frequency, Random(seed)
        self._symbols = sorted({feature.symbol for feature in pair.features} or pair.strategy.held or {"SPY"})
        self._warmup = warmup_of(pair.features)
        # Within price validation, and never wiping out a leveraged series.
        self._most_move = 0.4 / max([1, *(abs(feature.leverage or 1) / 2 for feature in pair.features)])
        end = pair.end or min(date(max(2025, (pair.start or date.min).year + 3), 12, 31), limits.LAST_DATE)
        years = (self._warmup + 1600) // 240 + 1
        earliest = date(max((pair.start or end).year - years, limits.FIRST_DATE.year), 1, 1)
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
        in_range = int((self._sessions >= np.datetime64(self._pair.start)).sum()) if self._pair.start else 1200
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
        flat = self._prices(dict.fromkeys(self._symbols, np.ones(len(self._sessions))))
        course = Gate(flat, self._settings).course_between(None, None)
        return course.in_range.bit_length() - (course.v04.period_ends(self._frequency) & course.in_range).bit_length()

    def _prices(self, closes: dict[str, Closes]) -> Prices:
        return Prices({symbol: Bars(self._sessions[-len(own) :], own) for symbol, own in closes.items()}, Manifest())

    def _fails(self, prices: Prices) -> bool:
        gate, pair = Gate(prices, self._settings), self._pair
        try:
            course = gate.admit(pair)
            old, new = gate.v03_targets(pair, course), gate.v04_targets(pair, course)
            judgement = gate.judge(pair, course, old, new, gate.window(pair, course, old, new))
        except InputError:
            return False
        return any(check != "not_vacuous" for check in judgement.failed)


def _to_csv(sessions: Dates, closes: dict[str, Closes]) -> bytes:
    """In the long layout, which no symbol's name can make ambiguous."""
    rows = [
        f"{day},{symbol},{close!r}\n"
        for symbol, own in closes.items()
        for day, close in zip(sessions[-len(own) :].tolist(), own.tolist(), strict=True)
    ]
    return "".join(["date,symbol,close\n", *rows]).encode()
