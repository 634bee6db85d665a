"""The plain comparisons that a signal or a condition comes down to."""

from typing import Literal

from msgspec import Struct

from parity_pipeline.livefolio.terms import Band, Comparison, Operand, Operator


class Atom(Struct, frozen=True):
    """A plain comparison of `left` with `right`, or with one edge of the band around it."""

    left: Operand
    op: Operator
    right: Operand
    band: Band | None = None
    edge: Literal[0, 1] = 0  # low, high


class Scenario(Struct, frozen=True):
    """A rebalance on which a pair would fail."""

    ages: dict[str, int]  # for some symbols, the index of that date's bar, or -1 if unlisted; the others are warm
    results: dict[Atom, bool]


def atoms_of(comparison: Comparison) -> list[Atom]:
    left, op, right, band = comparison.left, comparison.op, comparison.right, comparison.band
    if band is None:
        return [Atom(left, op, right)]
    above_low, below_high = Atom(left, "gte", right, band, 0), Atom(left, "lte", right, band, 1)
    if op == "eq":
        return [above_low, below_high]
    if op == "gt":
        return [Atom(left, op, right), above_low, Atom(left, op, right, band, 1)]
    return [Atom(left, op, right), below_high, Atom(left, op, right, band, 0)]
