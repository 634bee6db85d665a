"""Both engines on one market, and their decisions as `Targets`."""

from functools import lru_cache

import numpy as np

from parity_pipeline import days
from parity_pipeline.days import Days
from parity_pipeline.engines.market import Market
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.features import DatedFeatures, FeatureTable
from parity_pipeline.livefolio.v03.engine import V03Engine
from parity_pipeline.livefolio.v04.engine import V04Engine
from parity_pipeline.targets import Allocations, Holdings, Targets

_REMEMBERED = 8192


class Evaluators:
    """Each distinct series, comparison and table of allocations is worked out once, for all the pairs on a market."""

    def __init__(self, market: Market) -> None:
        self._timeline = market.timeline
        self.table = FeatureTable(market.prices)
        self.features = DatedFeatures(self.table, market.timeline)
        self.v03, self.v04 = V03Engine(self.features), V04Engine(self.features)
        self._allocations = lru_cache(_REMEMBERED)(Allocations.of)
        self._holdings = lru_cache(_REMEMBERED)(self._number_rows)

    def to_targets(self, decisions: Decisions) -> Targets:
        held = decisions.holdings
        if () in held:  # all cash is row 0 of every table
            held = {allocation: dates for allocation, dates in held.items() if allocation}
        return Targets(
            timeline=self._timeline,
            allocations=self._allocations(tuple(held)),
            holdings=self._holdings(*held.values()),
            present=decisions.present,
            stated=decisions.present,
            is_daily=True,
            rebalances=decisions.rebalances,
            trace=decisions,
        )

    def _number_rows(self, *held: Days) -> Holdings:
        rows = np.zeros(len(self._timeline), np.min_scalar_type(len(held)))
        for row, dates in enumerate(held, 1):
            np.putmask(rows, days.to_flags(dates, len(rows)), row)
        return Holdings(rows)


def evaluators(market: Market) -> Evaluators:
    return market.shared(Evaluators)
