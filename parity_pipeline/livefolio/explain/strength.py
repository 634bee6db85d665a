"""How much of a strategy a history put to the test."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from parity_pipeline.assets import describe_allocation
from parity_pipeline.compare.explanation import ClosestCall, Strength, Unreached
from parity_pipeline.days import Days
from parity_pipeline.engines.market import Market
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.explain.margins import Margin, least_margin
from parity_pipeline.livefolio.explain.readings import ComparisonPlot
from parity_pipeline.livefolio.sides import StrategySide

_NO_MARGIN = Margin(math.inf, 0, 0.0, 0.0)
_describe = lru_cache(4096)(str)


def unreached_branches(decisions: Decisions, side: Literal["v03", "v04"], window: Days) -> list[Unreached]:
    decided = decisions.rebalances & window
    return [
        Unreached(side, branch.place, describe_allocation(branch.allocation))
        for branch in decisions.trace.branches
        if not branch.chosen & decided
    ]


def strength_of(
    side: StrategySide, decisions: Decisions, market: Market, window: Days, unreached: list[Unreached]
) -> Strength:
    """With the closest call among this side's decisions."""
    engine, margin_of, decided = side.engine(market), market.shared(_margins), decisions.rebalances & window
    least, comparison = _NO_MARGIN, None
    for step in decisions.trace.steps:
        on = step.reached & decided
        if on and (margin := margin_of(engine, step.comparison, on, step.was_true, step.was_false)) < least:
            least, comparison = margin, step.comparison
    if comparison is None:
        return Strength(unreached)
    call = ClosestCall(market.timeline[least.position], _describe(comparison), least.value, least.edge, least.size)
    return Strength(unreached, call, (ComparisonPlot(side.label, comparison),))


def _margins(_: Market) -> Callable[..., Margin]:
    return lru_cache(16_384)(least_margin)
