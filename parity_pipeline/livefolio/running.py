"""Both engines on one market, and their decisions as `Targets`."""

from collections.abc import Mapping
from functools import lru_cache

from msgspec.structs import replace

from parity_pipeline.assets import Allocation, allocation_of, describe_allocation
from parity_pipeline.engines.market import Market
from parity_pipeline.errors import InputError
from parity_pipeline.livefolio.decisions import Decisions, Walk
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
        self._table_of = lru_cache(_REMEMBERED)(Allocations.of)
        self._rows_of_branches = lru_cache(_REMEMBERED)(self._number_branches)
        self._holdings = lru_cache(_REMEMBERED)(self._hold)

    def to_targets(self, decisions: Decisions, renamed: Mapping[str, str]) -> Targets:
        if renamed:
            decisions = replace(decisions, allocations=tuple(_rename(one, renamed) for one in decisions.allocations))
        walk = decisions.walk
        allocations, rows = self._rows_of_branches(decisions.allocations)
        return Targets(
            timeline=self._timeline,
            allocations=allocations,
            holdings=self._holdings(walk, rows),
            present=walk.present,
            stated=walk.present,
            is_daily=True,
            rebalances=walk.rebalances,
            trace=decisions,
        )

    def _number_branches(self, allocations: tuple[Allocation, ...]) -> tuple[Allocations, tuple[int, ...]]:
        """The table, and each branch's row. In order, so that a strategy and its port share the table."""
        distinct = sorted({(), *allocations})
        rows = {allocation: row for row, allocation in enumerate(distinct)}
        return self._table_of(tuple(distinct[1:])), tuple([rows[allocation] for allocation in allocations])

    def _hold(self, walk: Walk, rows: tuple[int, ...]) -> Holdings:
        chosen = [0] * max(rows).bit_length()
        for row, dates in zip(rows, walk.chosen, strict=True):
            for place in range(row.bit_length()):
                if row >> place & 1:
                    chosen[place] |= dates
        return Holdings([walk.held(dates) for dates in chosen], len(self._timeline))


def _rename(allocation: Allocation, renamed: Mapping[str, str]) -> Allocation:
    weights = {renamed.get(asset, asset): weight for asset, weight in allocation}
    if len(weights) < len(allocation):
        raise InputError(f"--rename makes one asset of two in {describe_allocation(allocation)}")
    return allocation_of(weights)


def evaluators(market: Market) -> Evaluators:
    return market.shared(Evaluators)
