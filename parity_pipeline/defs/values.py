"""What each asset hands to the next. Each value carries what came before it, so the graph is a chain."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec import Struct

from parity_pipeline.admission import Admitted, PriceSets
from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.compare.result import Checked
from parity_pipeline.errors import InputError
from parity_pipeline.judgement import Clipped
from parity_pipeline.livefolio.features import FeatureTable
from parity_pipeline.livefolio.running import evaluators
from parity_pipeline.livefolio.sides import StrategySide
from parity_pipeline.livefolio.terms import Feature
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.pipeline import Gate, SideRun
from parity_pipeline.prices.model import Closes, RawPrices
from parity_pipeline.settings import Settings
from parity_pipeline.tasks.check import episodes_told


class RawPriceSets(Struct, frozen=True):
    by_calendar: Mapping[Calendar, RawPrices]


class Pairs(Struct, frozen=True):
    pairs: list[Pair | BadPair]


class Features(Struct, frozen=True):
    gate: Gate
    admitted: list[Admitted | BadPair]
    values: Mapping[Feature, Closes]  # one for each bar of the feature's symbol


class SideRuns(Struct, frozen=True):
    gate: Gate
    runs: list[SideRun | BadPair]


class ClippedPairs(Struct, frozen=True):
    gate: Gate
    clipped: list[Clipped | BadPair]


def indicators(prices: PriceSets, pairs: Pairs) -> dict[Feature, Closes]:
    """Each distinct one that a livefolio strategy reads."""
    sides = (side for pair in pairs.pairs if isinstance(pair, Pair) for side in (pair.old, pair.new))
    read = dict.fromkeys(feature for side in sides if isinstance(side, StrategySide) for feature in side.features)
    if not read:
        return {}
    table, values = FeatureTable(prices.by_calendar[XNYS]), {}
    for feature in dict.fromkeys(one.undelayed for one in read if one.symbol in table.prices.series):
        with suppress(InputError):  # the pairs that read it get this error when they are run
            table.require(feature)
            values[feature] = table.values(feature)
    return values


def admit(prices: PriceSets, pairs: Pairs, settings: Settings, values: Mapping[Feature, Closes]) -> Features:
    """The pairs on their markets, where the engines will find `values`."""
    gate = Gate(prices, settings, episodes_told(len(pairs.pairs)))
    admitted = gate.admit(pairs.pairs)
    for market in {one.market for one in admitted if isinstance(one, Admitted) and one.pair.calendar == XNYS}:
        evaluators(market).table.adopt(values)
    return Features(gate, admitted, values)


def clip(old: SideRuns, new: SideRuns) -> ClippedPairs:
    return ClippedPairs(old.gate, old.gate.clip(old.runs, new.runs))


def conclude(gate: Gate, clipped: Sequence[Clipped | BadPair]) -> list[Checked]:
    return gate.conclude(gate.judge(clipped))
