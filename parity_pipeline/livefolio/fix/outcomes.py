"""What is known of some comparisons on a path through a tree.

A value's thresholds cut its line into regions, and two features stand in one of three orders. Each such case is a bit,
so `RSI > 70` implies `RSI > 30`, and `a < b` is the opposite of `a >= b`. A band may always go either way.
"""

from collections.abc import Hashable, Iterable
from typing import TypeAlias

from parity_pipeline.livefolio.terms import MIRRORED, Comparison, Operand, Operator

Cases: TypeAlias = int  # those that are still possible; 0 on a path that no prices take


class Outcomes:
    def __init__(self, comparisons: Iterable[Comparison]) -> None:
        groups: dict[Hashable, list[Comparison]] = {}
        for comparison in dict.fromkeys(comparisons):
            groups.setdefault(_subject(comparison), []).append(comparison)
        self._true: dict[Comparison, Cases] = {}
        self._false: dict[Comparison, Cases] = {}
        width = 1  # a case that nothing rules out, for a strategy with no comparison
        for group in groups.values():
            count, true_in = _cases(group)
            for comparison, true in zip(group, true_in, strict=True):
                self._true[comparison] = true << width
                self._false[comparison] = (((1 << count) - 1) ^ true) << width
            width += count
        self.anything: Cases = (1 << width) - 1

    def split(self, cases: Cases, comparison: Comparison) -> tuple[Cases, Cases]:
        """The cases after it is found true, and after it is found false."""
        true, false = cases & self._true[comparison], cases & self._false[comparison]
        return cases ^ false if true else 0, cases ^ true if false else 0

    def can_hold(self, cases: Cases, comparison: Comparison) -> bool:
        return bool(cases & self._true[comparison])

    def is_open(self, cases: Cases, comparison: Comparison) -> bool:
        return bool(cases & self._true[comparison] and cases & self._false[comparison])


def _subject(comparison: Comparison) -> Hashable:
    measured = frozenset(one for one in (comparison.left, comparison.right) if not isinstance(one, float))
    return comparison if comparison.band else (measured, comparison.left == comparison.right)


def _cases(group: list[Comparison]) -> tuple[int, list[Cases]]:
    """How many cases comparisons of one subject have, and those in which each is true."""
    first = group[0]
    if first.band:
        return 2, [0b01]
    if first.left == first.right:
        return 1, [_true_in(one.op, at=0, count=1) for one in group]
    if isinstance(first.left, float) and isinstance(first.right, float):
        return 1, [_true_in(one.op, at=1, count=3) >> (2 * _is_above(one)) & 1 for one in group]
    subject = first.right if isinstance(first.left, float) else first.left
    tests = [(one.op, one.right) if one.left == subject else (MIRRORED[one.op], one.left) for one in group]
    levels: list[Operand] = [tests[0][1]]
    if isinstance(levels[0], float):
        levels = [*sorted({level for _, level in tests if isinstance(level, float)})]
    # Below the first level, at it, between it and the next, and so on.
    case_at, count = {level: 2 * index + 1 for index, level in enumerate(levels)}, 2 * len(levels) + 1
    return count, [_true_in(op, at=case_at[level], count=count) for op, level in tests]


def _is_above(constant: Comparison) -> bool:
    return isinstance(constant.left, float) and isinstance(constant.right, float) and constant.left > constant.right


def _true_in(op: Operator, *, at: int, count: int) -> Cases:
    """Of `count` cases in rising order, where the two operands are equal in the case `at`."""
    equal = 1 << at
    below, above = equal - 1, (1 << count) - 2 * equal
    return {"lt": below, "lte": below | equal, "eq": equal, "gte": equal | above, "gt": above}[op]
