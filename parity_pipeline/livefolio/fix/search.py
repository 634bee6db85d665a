"""The cheapest changes that make a port's tree decide as v0.3 does. It needs no prices, and proves nothing.

A change costs about as many JSON values as it writes or removes.
"""

import heapq
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from msgspec import Struct

from parity_pipeline.assets import Allocation, is_interest_rate, symbol_of
from parity_pipeline.compare.weights import differing_assets
from parity_pipeline.livefolio.explain.counterparts import distance, forms_of
from parity_pipeline.livefolio.fix.edit import Kept, NewFork, Subtree
from parity_pipeline.livefolio.fix.outcomes import Cases, Outcomes
from parity_pipeline.livefolio.fix.wanted import FORK_SIZE, Effort, TooMuchWorkError, WantedTrees, leaf_size
from parity_pipeline.livefolio.proof.warmup import warmups
from parity_pipeline.livefolio.terms import Comparison, Feature
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.schema import Fork, Leaf, Node, Spec, forks

_STEPS_TO_FOLLOW = 3_000_000  # the port's tree as it stands
_STEPS_TO_COMPARE = 30_000  # other readings of it
_NEAREST_FORMS = 8
_SWAP_COST = 1.0
_REWRITING_COST = 0.25  # a signal mirrored or negated is less likely what the owner meant
# A test that v0.3 lacks is better mended than removed, and better removed than given two like branches.
_INVENTED_TEST_COST, _WEIGHT_COST = 1.05, 1.1
_VISIT_COST = 1.5  # low, as these come in numbers and no other change avoids them
_ROUNDING = 1e-9


class Tested(Struct, frozen=True):
    """A fork that stays, with the comparison that it must make."""

    fork: Fork
    wanted: Comparison
    is_swapped: bool
    is_reached: bool


class Reweighed(Struct, frozen=True):
    leaf: Leaf
    wanted: Allocation


class Replaced(Struct, frozen=True):
    place: str
    wanted: Subtree


Change: TypeAlias = Tested | Reweighed | Replaced


class _Mend(Struct, frozen=True):
    cost: float
    changes: tuple[Change, ...] = ()  # each after those below it


def late_features(strategy: Strategy, spec: Spec) -> set[Feature]:
    """Those that could keep v0.4 waiting when v0.3 is ready."""
    waits = warmups(strategy.features)
    return {feature for feature in spec.features if feature.warmup > waits.get(feature.symbol, -1)}


def tree_changes(strategy: Strategy, spec: Spec, tolerance: float) -> tuple[Change, ...] | None:
    """None if the two are too large and too unlike."""
    search = _Search(strategy, spec, tolerance)
    best = None
    with suppress(TooMuchWorkError):
        best = search.follow()
    with suppress(TooMuchWorkError):
        best = search.cheaper_than(best.cost if best else math.inf) or best
    return best.changes if best else None


class _Search:
    def __init__(self, strategy: Strategy, spec: Spec, tolerance: float) -> None:
        self._root, self._tolerance, self._features = spec.root, tolerance, set(spec.features)
        self._late = late_features(strategy, spec)
        signals = [signal for rule in strategy.rules for signal in rule.signals]
        # The solver pairs a band's memory only with that of the very same comparison.
        rewritten = (form for signal in signals if not signal.band for form, _ in forms_of(signal))
        self._forms = dict.fromkeys(rewritten, _REWRITING_COST) | dict.fromkeys(signals, 0.0)
        self._copies = Counter(fork.comparison for fork in forks(spec.root))
        self._outcomes = Outcomes([*self._forms, *self._copies])
        self._effort = Effort(_STEPS_TO_FOLLOW)
        self._wanted = WantedTrees(strategy, self._outcomes, self._effort)
        self._nearest: dict[Comparison, list[tuple[float, Comparison]]] = {}
        self._found: dict[tuple[str, Cases], _Mend] = {}
        self._at_least: dict[tuple[str, Cases], float] = {}
        self._compares = False

    def follow(self) -> _Mend | None:
        """Take each fork for the signal that it is most like, and mend the rest at the leaves."""
        return self._mend(self._root, self._outcomes.anything, math.inf)

    def cheaper_than(self, cost: float) -> _Mend | None:
        self._effort.left = _STEPS_TO_COMPARE + 4 * (_STEPS_TO_FOLLOW - max(self._effort.left, 0)) // 5
        self._found, self._at_least, self._compares = {}, {}, True
        budget, mend = 0.75, None
        while not mend and budget < max(cost, 1):  # small budgets first, as each rules out most of the search
            budget *= 2
            mend = self._mend(self._root, self._outcomes.anything, min(budget, cost))
        return mend

    def _mend(self, node: Node, cases: Cases, budget: float) -> _Mend | None:
        """The cheapest mend, if it costs less than `budget`."""
        key = node.place, cases
        if key not in self._found and budget > self._at_least.get(key, 0) + _ROUNDING:
            self._effort.spend()
            best = self._mend_leaf(node, cases) if isinstance(node, Leaf) else self._mend_fork(node, cases, budget)
            if best:
                self._found[key] = best
            self._at_least[key] = budget
        best = self._found.get(key)
        return best if best and best.cost < budget - _ROUNDING else None

    def _mend_leaf(self, leaf: Leaf, cases: Cases) -> _Mend:
        if not cases:  # it is never reached, and need only be tradable
            allocation = tuple(one for one in leaf.allocation if one[1] > 0 and not is_interest_rate(symbol_of(one[0])))
            return _Mend(0) if allocation == leaf.allocation else _Mend(1, (Reweighed(leaf, allocation),))
        wanted = self._wanted.given(cases)
        if wanted.only is None:
            return _Mend(wanted.size - 1, (Replaced(leaf.place, wanted.tree),))
        differing = set(differing_assets(leaf.allocation, wanted.only, self._tolerance))
        entries = max(len(differing & dict(allocation).keys()) for allocation in (leaf.allocation, wanted.only))
        cost = entries * _WEIGHT_COST
        if isinstance(wanted.tree, NewFork):
            return _Mend(cost + _VISIT_COST, (Replaced(leaf.place, wanted.tree),))
        return _Mend(cost, (Reweighed(leaf, wanted.only),) if cost else ())

    def _mend_fork(self, fork: Fork, cases: Cases, budget: float) -> _Mend | None:
        best = None
        for cost, change, below in self._readings(fork, cases):
            changes: tuple[Change, ...] = ()
            for node, own_cases in below:
                if (mend := self._mend(node, own_cases, budget - cost)) is None:
                    break
                cost, changes = cost + mend.cost, changes + mend.changes
            else:
                best, budget = _Mend(cost, (*changes, change)), cost
                if not (cost and self._compares):
                    break
        return best

    def _readings(self, fork: Fork, cases: Cases) -> Iterator[tuple[float, Change, list[tuple[Node, Cases]]]]:
        """Each way to treat a fork, the likeliest first: its cost, and the nodes that must then decide rightly."""
        for cost, comparison in self._comparisons(fork.comparison, is_reached=bool(cases)):
            true, false = self._outcomes.split(cases, comparison)
            yield cost, Tested(fork, comparison, False, bool(cases)), [(fork.then, true), (fork.otherwise, false)]
            if cases:
                swapped = Tested(fork, comparison, True, True)
                yield cost + _SWAP_COST, swapped, [(fork.then, false), (fork.otherwise, true)]
        for kept, dropped in ((fork.then, fork.otherwise), (fork.otherwise, fork.then)):
            cost = FORK_SIZE + self._size(dropped) if fork.comparison in self._forms else _INVENTED_TEST_COST
            yield cost, Replaced(fork.place, Kept(kept.place)), [(kept, cases)]
        if cases and isinstance(missing := self._wanted.given(cases).tree, NewFork):
            signal, here = missing.comparison, Kept(fork.place)
            true, false = self._outcomes.split(cases, signal)
            above = Replaced(fork.place, NewFork(signal, missing.then, here))
            yield FORK_SIZE + self._wanted.given(true).size, above, [(fork, false)]
            above = Replaced(fork.place, NewFork(signal, here, missing.otherwise))
            yield FORK_SIZE + self._wanted.given(false).size, above, [(fork, true)]

    def _comparisons(self, own: Comparison, *, is_reached: bool) -> Iterator[tuple[float, Comparison]]:
        may_stay = not self._late.intersection(own.features)
        is_likely_right = own in self._forms or (may_stay and (self._compares or not is_reached))
        if is_likely_right:
            yield 0, own
        if own not in self._nearest:
            self._effort.spend(len(self._forms))
            # One slip, copied with its branch or made in a feature, counts once.
            copies = 1 if own in self._forms else self._copies[own]
            others = ((form, extra) for form, extra in self._forms.items() if form != own)
            costs = [((distance(own, form, self._features) + extra) / copies, form) for form, extra in others]
            self._nearest[own] = heapq.nsmallest(_NEAREST_FORMS, costs, key=partial(_by_likeness, own))
        yield from self._nearest[own]

    def _size(self, node: Node) -> int:
        if isinstance(node, Leaf):
            return leaf_size(node.allocation)
        self._effort.spend()
        return FORK_SIZE + self._size(node.then) + self._size(node.otherwise)


def _by_likeness(own: Comparison, option: tuple[float, Comparison]) -> tuple[float, float]:
    """The cheapest first and, among a ladder's steps, the nearest threshold."""
    cost, form = option
    operands = (own.left, form.left), (own.right, form.right)
    return cost, sum(abs(has - needs) for has, needs in operands if isinstance(has, float) and isinstance(needs, float))
