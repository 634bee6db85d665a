"""Both sides' decisions on one rebalance date, as SMT-LIB over the indicators' values.

Comparing doubles is exact, so each value is a real and each threshold its exact fraction. Arithmetic
is not, so a band's edge is a real of its own. Every fact asserted here holds in doubles as well.
"""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline.assets import Allocation, is_interest_rate
from parity_pipeline.compare.weights import differing_assets
from parity_pipeline.livefolio import terms
from parity_pipeline.livefolio.proof.atoms import Atom, atoms_of
from parity_pipeline.livefolio.proof.warmup import warmups
from parity_pipeline.livefolio.terms import Band, CalendarField, Comparison, Feature, Operand
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.engine import V04Engine
from parity_pipeline.livefolio.v04.schema import Leaf, Node, Spec

# An SMA is missing on purpose: its running sum keeps old rounding errors, which can outweigh a tiny price.
_RANGES = {
    "rsi": "(<= 0 {0} 100)",
    "return": "(>= {0} (- 1))",
    "volatility": "(>= {0} 0)",
    "drawdown": "(<= (- 1) {0} 0)",
}
_POSITIVE_UNLESS_RATE = ("price", "ema")
_MOST_WEIGHTS_COMPARED = 500_000  # past this, only equal allocations count as agreeing


class Memory(Struct):
    """A `cond.id` of the port."""

    comparison: Comparison
    result: str
    visits: list[str]


class Formula:
    """A date on which both sides rebalance. Each attribute gives the names of Booleans in `text`."""

    def __init__(self, strategy: Strategy, spec: Spec, tolerance: float) -> None:
        self._lines: list[str] = []
        self._values: dict[object, str] = {}
        self._port_warmups = warmups(spec.features)
        self.atoms: dict[Atom, str] = {}
        self.signals: dict[Comparison, str] = {}  # v0.3's results, where they have a value
        self.valued: dict[Comparison, str] = {}  # whether they have one
        self.forks: dict[str, str] = {}  # v0.4's results, by place
        self.memories: dict[str, Memory] = {}
        self.old_enough: dict[tuple[str, int], str] = {}  # whether a symbol has reached the bar with this index
        # A bond holiday can be a week's last session, but never a month's.
        rates = filter(is_interest_rate, warmups(strategy.features))
        self.has_bar = {rate: self._declare("Bool") for rate in rates if strategy.frequency in ("Daily", "Weekly")}
        old, new = self._rules(strategy), self._leaves(spec.root)
        self.differ = self._define(any_of(_differences(old, new, tolerance)))
        self.visited = {name: self._define(any_of(memory.visits)) for name, memory in self.memories.items()}
        self._require_a_trading_day(strategy)
        for feature, name in list(self._values.items()):
            if isinstance(feature, Feature):
                self._lines += [f"(assert {fact})" for fact in self._facts(feature, name)]

    @property
    def text(self) -> str:
        return "\n".join(self._lines)

    def _rules(self, strategy: Strategy) -> dict[Allocation, str]:
        chosen: dict[Allocation, list[str]] = {}
        undecided = "true"
        for rule in strategy.rules:
            for signal in rule.signals:
                if signal not in self.signals:
                    self.signals[signal], self.valued[signal] = self._result(signal), self._has_value(signal)
            # Without a value, a signal is false.
            matches = self._all(name for signal in rule.signals for name in (self.valued[signal], self.signals[signal]))
            chosen.setdefault(rule.allocation, []).append(f"(and {undecided} {matches})")
            undecided = self._define(f"(and {undecided} (not {matches}))")
        return {allocation: self._define(any_of(rules)) for allocation, rules in chosen.items()}

    def _has_value(self, signal: Comparison) -> str:
        needs = [self._is_old_enough(feature.symbol, feature.warmup) for feature in signal.features]
        return self._all(needs + [self.has_bar.get(feature.symbol, "true") for feature in signal.features])

    def _is_old_enough(self, symbol: str, index: int) -> str:
        if index <= self._port_warmups.get(symbol, -1):  # v0.4 does not rebalance before that
            return "true"
        if (symbol, index) not in self.old_enough:
            self.old_enough[symbol, index] = self._define(f"(>= {self._real(('age', symbol))} {index})")
        return self.old_enough[symbol, index]

    def _require_a_trading_day(self, strategy: Strategy) -> None:
        """One of the strategy's symbols has listed. That may be one which it only holds."""
        read = warmups(strategy.features)
        if read and strategy.held <= read.keys():
            listed = any_of([self._is_old_enough(symbol, 0) for symbol in read])
            self._lines.append(f"(assert {listed})")

    def _leaves(self, root: Node) -> dict[Allocation, str]:
        leaves: dict[Allocation, list[str]] = {}
        pending = [(root, "true")]
        while pending:
            node, reached = pending.pop()
            if isinstance(node, Leaf):
                leaves.setdefault(node.allocation, []).append(reached)
                continue
            if node.memory is None:
                result = self._result(node.comparison)
            else:
                if node.memory not in self.memories:
                    self.memories[node.memory] = Memory(node.comparison, self._result(node.comparison), [])
                self.memories[node.memory].visits.append(reached)
                result = self.memories[node.memory].result
            self.forks[node.place] = result
            pending.append((node.otherwise, self._define(f"(and {reached} (not {result}))")))
            pending.append((node.then, self._define(f"(and {reached} {result})")))
        return {allocation: any_of(paths) for allocation, paths in leaves.items()}

    def _result(self, comparison: Comparison) -> str:
        tests = [self._atom(atom) for atom in atoms_of(comparison)]
        if not comparison.remembers:
            return self._all(tests)
        # Any memory is possible, so the result may be that of any of the three tests.
        result = self._declare("Bool")
        self._lines.append(f"(assert {any_of(f'(= {result} {test})' for test in tests)})")
        return result

    def _atom(self, atom: Atom) -> str:
        if atom not in self.atoms:
            right = self._edge(atom.right, atom.band, atom.edge) if atom.band else self._value(atom.right)
            self.atoms[atom] = self._define(f"({terms.SIGNS[atom.op]} {self._value(atom.left)} {right})")
        return self.atoms[atom]

    def _value(self, operand: Operand) -> str:
        if isinstance(operand, Feature | CalendarField):
            return self._real(operand)
        exact = Fraction(operand)
        size = f"(/ {abs(exact.numerator)}.0 {exact.denominator}.0)"
        return f"(- {size})" if exact < 0 else size

    def _edge(self, level: Operand, band: Band, edge: int) -> str:
        if not band.width:
            return self._value(level)
        if isinstance(level, float) and math.isfinite(known := V04Engine.edges(band, level)[edge]):
            return self._value(known)
        if (level, band, edge) not in self._values:
            middle, name = self._value(level), self._real((level, band, edge))
            beside = f"({'>=' if edge else '<='} {name} {middle})"
            self._lines.append(f"(assert (=> (>= {middle} 0) {beside}))" if band.relative else f"(assert {beside})")
        return self._values[level, band, edge]

    def _facts(self, feature: Feature, name: str) -> Iterator[str]:
        if feature.kind in _RANGES:
            yield _RANGES[feature.kind].format(name)
        if feature.kind in _POSITIVE_UNLESS_RATE and not is_interest_rate(feature.symbol):
            yield f"(> {name} 0)"
        if feature.kind == "return_abs" and (share := self._values.get(replace(feature, kind="return"))):
            yield f"(and (= (> {name} 0) (> {share} 0)) (= (< {name} 0) (< {share} 0)))"
        if feature.period != 1:
            return
        if feature.kind in ("volatility", "drawdown"):
            yield f"(= {name} 0)"
        if feature.kind == "ema" and (price := self._values.get(replace(feature, kind="price", period=0))):
            yield f"(= {name} {price})"

    def _real(self, meaning: object) -> str:
        if meaning not in self._values:
            self._values[meaning] = self._declare("Real")
        return self._values[meaning]

    def _all(self, names: Iterable[str]) -> str:
        needed = [name for name in names if name != "true"] or ["true"]
        return self._define(f"(and {' '.join(needed)})") if needed[1:] else needed[0]

    def _declare(self, sort: str) -> str:
        name = f"v{len(self._lines)}"
        self._lines.append(f"(declare-const {name} {sort})")
        return name

    def _define(self, expression: str) -> str:
        name = self._declare("Bool")
        self._lines.append(f"(assert (= {name} {expression}))")
        return name


def any_of(expressions: Iterable[str]) -> str:
    return f"(or false {' '.join(expressions)})"


def _differences(old: dict[Allocation, str], new: dict[Allocation, str], tolerance: float) -> Iterator[str]:
    """For each of the port's targets: it is chosen, and none that agrees with it is chosen by v0.3."""
    weights = len(old) * sum(map(len, new)) + len(new) * sum(map(len, old))
    for target, is_chosen in new.items():
        candidates = old.keys() if weights <= _MOST_WEIGHTS_COMPARED else old.keys() & {target}
        agreeing = [old[other] for other in candidates if not differing_assets(other, target, tolerance)]
        yield f"(and {is_chosen} (not {any_of(agreeing)}))"
