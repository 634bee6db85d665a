"""Looking for prices on which the gate really fails a pair."""

from collections.abc import Callable, Iterator
from itertools import islice
from random import Random

from parity_pipeline.io.files import File
from parity_pipeline.livefolio.proof.atoms import Scenario
from parity_pipeline.livefolio.proof.markets import Markets
from parity_pipeline.livefolio.proof.path_fitting import PathFitter, indicator_work
from parity_pipeline.prices.ingest import PriceFiles, ingest
from parity_pipeline.prices.model import Bars, Manifest, Prices
from parity_pipeline.prices.validation import validate
from parity_pipeline.settings import Accepted

_FIRST_WALKS, _SCENARIOS, _LATER_WALKS = 6, 12, 150
# Bounded in work, not in time, so that the result is the same everywhere. A unit is about a microsecond.
_WORK = 3_000_000
_FEW_BARS = 15  # cheap for a pair of any size, and enough for one that fails on any prices
_WORK_PER_COMPARISON, _WORK_PER_ROW = 60, 1


def find_counterexample(
    markets: Markets, scenarios: Iterator[Scenario], *, comparisons: int, fails: Callable[[Prices], bool], seed: int
) -> bytes | None:
    """A CSV that passes validation and fails the pair, as read back from its own bytes."""
    work = indicator_work(markets.features, markets.most_bars) + _WORK_PER_COMPARISON * comparisons
    work += _WORK_PER_ROW * markets.most_bars * len(markets.read)
    for series in _candidates(markets, scenarios, tries=_WORK // max(work, 1), random=Random(seed)):
        if series and fails(Prices(series, Manifest())):
            data = _to_csv(series)
            prices = validate(ingest(PriceFiles([(File("counterexample.csv", data), None)])), Accepted())
            if not prices.manifest.faults and fails(prices):
                return data
    return None


def _candidates(
    markets: Markets, scenarios: Iterator[Scenario], *, tries: int, random: Random
) -> Iterator[dict[str, Bars]]:
    for _ in range(min(tries, _FIRST_WALKS)):
        yield markets.random_walk(random, staggered=False)
    for scenario in islice(scenarios, min(tries // 2, _SCENARIOS)):
        if (closes := PathFitter(scenario, markets, random).fit()) is not None:
            yield markets.ending_on_a_rebalance(closes, random)
    for number in range(min(tries // 2, _LATER_WALKS)):
        yield markets.random_walk(random, staggered=number % 3 == 0)
    yield markets.random_walk(random, staggered=False, bars=_FEW_BARS)


def _to_csv(series: dict[str, Bars]) -> bytes:
    """In the long layout, which no symbol's name can make ambiguous."""
    rows = [
        f"{day},{symbol},{close!r}\n"
        for symbol, bars in series.items()
        for day, close in zip(bars.dates.tolist(), bars.closes.tolist(), strict=True)
    ]
    return "".join(["date,symbol,close\n", *rows]).encode()
