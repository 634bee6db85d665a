"""What can be said of a pair besides its verdict: why it fails, and how much a pass is worth."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal, Protocol, TypeAlias

from msgspec import Struct

from parity_pipeline.causes import Cause
from parity_pipeline.compare.episodes import Episode
from parity_pipeline.days import Days
from parity_pipeline.engines.market import Market
from parity_pipeline.targets import Weights

ProofKind: TypeAlias = Literal["proved", "conditional", "refuted", "unknown"]


class Curve(Struct, frozen=True):
    name: str  # two curves of one market with the same name have the same values
    role: Literal["value", "level", "edge"]  # what is measured, what it is held against, and the edge of a band
    values: Weights  # for each session of the timeline; NaN where there is none


class Plot(Protocol):
    """What one side decided by. Its curves are worked out only if it is drawn."""

    @property
    def title(self) -> str: ...

    def curves(self, market: Market) -> Sequence[Curve]: ...


class Explanation(Struct, frozen=True, gc=False, kw_only=True):
    cause: Cause | None
    finding: str | None  # a few sentences
    faults: Mapping[Cause, Days]  # each differing session, under its one cause
    episodes: Sequence[Episode]  # the first few, told
    plots: Sequence[Plot] = ()  # of what the finding blames


NOTHING_TO_EXPLAIN = Explanation(cause=None, finding=None, faults={}, episodes=())


class Unreached(Struct, frozen=True, gc=False):
    """A branch that history never took."""

    side: Literal["v03", "v04"]  # the report's names for old and new
    place: str
    target: str


class ClosestCall(Struct, frozen=True, gc=False):
    """The decision nearest to going the other way.

    `margin` is the distance from the value to its threshold or band edge, as a share of that edge.
    Returns, volatilities and drawdowns are shares already, so theirs is the plain distance.
    """

    date: date
    comparison: str
    value: float
    edge: float
    margin: float


class Strength(Struct, frozen=True, gc=False):
    """How much of a strategy a history put to the test."""

    unreached: Sequence[Unreached] = ()
    closest_call: ClosestCall | None = None
    plots: Sequence[Plot] = ()  # of the closest call


class ProofOutcome(Struct, frozen=True):
    proof: ProofKind
    reason: str | None = None  # why it is refuted or unknown
    condition: str | None = None  # what a conditional proof leaves out
    counterexample: bytes | None = None  # a CSV of prices
