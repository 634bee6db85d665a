"""The prices that are tried on a pair that was not proved: the fuzzer's, and paths fitted to the solver's scenarios."""

from collections.abc import Callable, Iterator
from itertools import islice
from random import Random

from parity_pipeline.calendars import XNYS
from parity_pipeline.fuzzing.history import History, between
from parity_pipeline.fuzzing.search import first_counterexample
from parity_pipeline.livefolio.proof.atoms import Scenario
from parity_pipeline.livefolio.proof.layout import Layout
from parity_pipeline.livefolio.proof.path_fitting import PathFitter, indicator_work
from parity_pipeline.prices.model import Prices
from parity_pipeline.settings import Accepted

_FIRST_HISTORIES, _SCENARIOS, _LATER_HISTORIES = 6, 12, 150
# Bounded in work, not in time, so that the result is the same everywhere. A unit is about a microsecond.
_WORK = 3_000_000
_FEW_BARS = 15  # cheap for a pair of any size, and enough for one that fails on any prices
_WORK_PER_COMPARISON, _WORK_PER_ROW = 60, 1


def find_counterexample(
    layout: Layout, scenarios: Iterator[Scenario], *, comparisons: int, fails: Callable[[Prices], bool], seed: int
) -> bytes | None:
    """A CSV that passes validation and fails the pair, as read back from its own bytes."""
    bars = layout.markets.span.longest
    work = indicator_work(layout.features, bars) + _WORK_PER_COMPARISON * comparisons
    work += _WORK_PER_ROW * bars * len(layout.read)
    candidates = _candidates(layout, scenarios, tries=_WORK // max(work, 1), random=Random(seed))
    found = first_counterexample(candidates, fails, XNYS, Accepted())
    return found.data if found else None


def _candidates(layout: Layout, scenarios: Iterator[Scenario], *, tries: int, random: Random) -> Iterator[History]:
    markets, first = layout.markets, min(tries, _FIRST_HISTORIES)
    yield from map(markets.history, range(first))
    for scenario in islice(scenarios, min(tries // 2, _SCENARIOS)):
        if (closes := PathFitter(scenario, layout, random).fit()) is not None:
            yield layout.ending_on_a_rebalance(closes)
    yield from map(markets.history, range(first, first + min(tries // 2, _LATER_HISTORIES)))
    last_sessions = markets.span.sessions[-_FEW_BARS:]
    yield between(markets.history(0), last_sessions[0], last_sessions[-1])
