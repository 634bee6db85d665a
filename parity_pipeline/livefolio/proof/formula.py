"""Both sides' decisions on one rebalance date, as SMT-LIB over the indicators' values.

Comparing doubles is exact, so each value is a real and each threshold its exact fraction. Arithmetic
is not, so a band's edge is a real of its own. Every fact asserted here holds in doubles as well.
"""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline.assets import Allocation
from parity_pipeline.gate.cells import differing_assets
from parity_pipeline.livefolio import terms
from parity_pipeline.livefolio.terms import Band, Comparison, Feature, Operand, Operator
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.engine import V04Engine
from parity_pipeline.livefolio.v04.schema import Leaf, Node, Spec

# An SMA is missing on purpose: its running sum keeps old rounding errors, which can outweigh a tiny price.
_RANGES = {
    "price": "(> {0} 0)",
    "ema": "(> {0} 0)",
    "rsi": "(<= 0 {0} 100)",
    "return": "(>= {0} (- 1))",
    "volatility": "(>= {0} 0)",
    "drawdown": "(<= (- 1) {0} 0)",
}


class Atom(Struct, frozen=True):
    """A plain comparison of `left` with `right`, or with one edge of the band around it."""

    left: Operand
    op: Operator
    right: Operand
    band: Band | None = None
    edge: Literal[0, 1] = 0  # low, high


class Formula:
    """`age` is the number of bars before the date. `differ` says that the targets do."""

    def __init__(self, strategy: Strategy, spec: Spec, tolerance: float) -> None:
        self._lines = ["(declare-const age Int)"]
        self._values: dict[object, str] = {}
        self.atoms: dict[Atom, str] = {}
        self.signals: dict[Comparison, str] = {}  # v0.3's results, where they have a value
        self.forks: dict[str, str] = {}  # v0.4's results, by place
        self.memories: dict[str, tuple[Comparison, str, list[str]]] = {}  # by id: its result and its visits
        old = self._rules(strategy)
        new: dict[Allocation, list[str]] = {}
        self._walk(spec.root, "true", new)
        self._relate_features()
        cases = []
        for target, leaves in new.items():
            agreeing = (chosen for other, chosen in old if not differing_assets(other, target, tolerance))
            cases.append(f"(and {_any(leaves)} (not {_any(agreeing)}))")
        self._lines.append(f"(declare-const differ Bool) (assert (= differ {_any(cases)}))")

    @property
    def text(self) -> str:
        return "\n".join(self._lines)

    def _rules(self, strategy: Strategy) -> list[tuple[Allocation, str]]:
        chosen, undecided = [], "true"
        for rule in strategy.rules:
            for signal in rule.signals:
                if signal not in self.signals:
                    self.signals[signal] = self._result(signal)
            # Without a value, a signal is false.
            tests = " ".join(f"(>= age {warmup_of(signal.features)}) {self.signals[signal]}" for signal in rule.signals)
            matches = self._define(f"(and true {tests})")
            chosen.append((rule.allocation, f"(and {undecided} {matches})"))
            undecided = self._define(f"(and {undecided} (not {matches}))")
        return chosen

    def _walk(self, node: Node, reached: str, leaves: dict[Allocation, list[str]]) -> None:
        if isinstance(node, Leaf):
            leaves.setdefault(node.allocation, []).append(reached)
            return
        if node.memory is None:
            result = self._result(node.comparison)
        else:
            if node.memory not in self.memories:
                self.memories[node.memory] = node.comparison, self._result(node.comparison), []
            _, result, visits = self.memories[node.memory]
            visits.append(reached)
        self.forks[node.place] = result
        self._walk(node.then, self._define(f"(and {reached} {result})"), leaves)
        self._walk(node.otherwise, self._define(f"(and {reached} (not {result}))"), leaves)

    def _result(self, comparison: Comparison) -> str:
        tests = [self._atom(atom) for atom in atoms_of(comparison)]
        if not comparison.remembers:
            return tests[0] if len(tests) == 1 else self._define(f"(and {' '.join(tests)})")
        # Any memory is possible, so the result may be that of any of the three tests.
        result = self._declare("Bool")
        self._lines.append(f"(assert {_any(f'(= {result} {test})' for test in tests)})")
        return result

    def _atom(self, atom: Atom) -> str:
        if atom not in self.atoms:
            right = self._edge(atom.right, atom.band, atom.edge) if atom.band else self._value(atom.right)
            self.atoms[atom] = self._define(f"({terms.SIGNS[atom.op]} {self._value(atom.left)} {right})")
        return self.atoms[atom]

    def _value(self, operand: Operand) -> str:
        if not isinstance(operand, Feature):
            exact = Fraction(operand)
            size = f"(/ {abs(exact.numerator)}.0 {exact.denominator}.0)"
            return f"(- {size})" if exact < 0 else size
        if operand not in self._values:
            name = self._values[operand] = self._declare("Real")
            self._lines.append(f"(assert {_RANGES.get(operand.kind, 'true').format(name)})")
        return self._values[operand]

    def _edge(self, level: Operand, band: Band, edge: int) -> str:
        if not band.width:
            return self._value(level)
        if not isinstance(level, Feature) and math.isfinite(known := V04Engine.edges(band, level)[edge]):
            return self._value(known)
        if (level, band, edge) not in self._values:
            middle = self._value(level)
            name = self._values[level, band, edge] = self._declare("Real")
            beside = f"({'>=' if edge else '<='} {name} {middle})"
            self._lines.append(f"(assert (=> (>= {middle} 0) {beside}))" if band.relative else f"(assert {beside})")
        return self._values[level, band, edge]

    def _relate_features(self) -> None:
        for feature, name in list(self._values.items()):
            if isinstance(feature, Feature):
                self._lines += [f"(assert {fact})" for fact in self._facts(feature, name)]

    def _facts(self, feature: Feature, name: str) -> Iterator[str]:
        if feature.kind == "return_abs" and (share := self._values.get(replace(feature, kind="return"))):
            yield f"(and (= (> {name} 0) (> {share} 0)) (= (< {name} 0) (< {share} 0)))"
        if feature.period == 1 and feature.kind in ("volatility", "drawdown"):
            yield f"(= {name} 0)"
        if (
            feature.period == 1
            and feature.kind == "ema"
            and (price := self._values.get(replace(feature, kind="price", period=0)))
        ):
            yield f"(= {name} {price})"

    def _declare(self, sort: str) -> str:
        name = f"v{len(self._lines)}"
        self._lines.append(f"(declare-const {name} {sort})")
        return name

    def _define(self, expression: str) -> str:
        name = self._declare("Bool")
        self._lines.append(f"(assert (= {name} {expression}))")
        return name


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


def warmup_of(features: Iterable[Feature]) -> int:
    return max((feature.warmup for feature in features), default=0)


def _any(expressions: Iterable[str]) -> str:
    return f"(or false {' '.join(expressions)})"
