"""How much of a strategy a history put to the test."""

import math
from functools import lru_cache
from typing import Literal

from parity_pipeline.assets import describe_allocation
from parity_pipeline.compare.explanation import ClosestCall, Strength, Unreached
from parity_pipeline.days import Days
from parity_pipeline.engines.market import Market
from parity_pipeline.livefolio.decisions import Decisions, Walk
from parity_pipeline.livefolio.explain.margins import Margin, least_margin
from parity_pipeline.livefolio.explain.readings import ComparisonPlot
from parity_pipeline.livefolio.sides import StrategySide
from parity_pipeline.livefolio.v03.engine import V03Engine
from parity_pipeline.livefolio.v04.engine import V04Engine

_NO_MARGIN = Margin(math.inf, 0, 0.0, 0.0)


def unreached_branches(decisions: Decisions, side: Literal["v03", "v04"], window: Days) -> list[Unreached]:
    walk = decisions.walk
    decided = walk.rebalances & window
    return [
        Unreached(side, walk.places[branch], describe_allocation(decisions.allocations[branch]))
        for branch, chosen in enumerate(walk.chosen)
        if not chosen & decided
    ]


def strength_of(
    side: StrategySide, decisions: Decisions, market: Market, window: Days, unreached: list[Unreached]
) -> Strength:
    """With the closest call among this side's decisions."""
    closest = market.shared(_ClosestCalls).of_walk(side.engine(market), side.label, decisions.walk, window)
    return Strength(unreached, *closest)


class _ClosestCalls:
    def __init__(self, market: Market) -> None:
        self._timeline = market.timeline
        self._least_margin = lru_cache(16_384)(least_margin)
        self.of_walk = lru_cache(4096)(self._find)

    def _find(
        self, engine: V03Engine | V04Engine, label: str, walk: Walk, window: Days
    ) -> tuple[ClosestCall | None, tuple[ComparisonPlot, ...]]:
        least, comparison = _NO_MARGIN, None
        for step in walk.steps:
            if on := step.reached & walk.rebalances & window:
                margin = self._least_margin(engine, step.comparison, on, step.was_true, step.was_false)
                least, comparison = (margin, step.comparison) if margin < least else (least, comparison)
        if comparison is None:
            return None, ()
        call = ClosestCall(self._timeline[least.position], str(comparison), least.value, least.edge, least.size)
        return call, (ComparisonPlot(label, comparison),)
