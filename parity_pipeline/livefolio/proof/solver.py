"""Deciding whether a pair can differ on any history, and if so under which comparisons."""

import threading
from collections.abc import Iterator
from functools import cached_property

import z3
from msgspec import Struct

from parity_pipeline.livefolio.proof.formula import Atom, Formula, atoms_of, warmup_of
from parity_pipeline.livefolio.terms import Comparison
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.schema import Fork, Node, Spec

# Counted in the solver's own steps, not in seconds, so that every machine gives the same answer.
_EFFORT = 20_000_000
_THREAD = threading.local()


class Scenario(Struct, frozen=True):
    """A rebalance on which the sides would differ: after `age` bars, with these results of its comparisons."""

    age: int
    results: dict[Atom, bool]


class Argument:
    def __init__(self, strategy: Strategy, spec: Spec, tolerance: float, *, starts_with_prices: bool) -> None:
        """`starts_with_prices` says that the pair has no `from`, so no bar comes before its range."""
        self._strategy, self._spec, self._tolerance = strategy, spec, tolerance
        self._starts_with_prices = starts_with_prices
        self._old_warmup, self._new_warmup = warmup_of(strategy.features), warmup_of(spec.features)

    def doubt(self) -> str | None:
        """Why the pair is not proved; None if it is."""
        strategy, spec = self._strategy, self._spec
        if strategy.frequency != spec.frequency or (strategy.offset and strategy.frequency != "Daily"):
            return "the two sides rebalance on different schedules"
        if self._new_warmup > self._old_warmup:
            return f"v0.4 needs {self._new_warmup + 1} bars for its first target, and v0.3 only {self._old_warmup + 1}"
        outcome = self._solver(["differ", *self._shared_memories]).check()
        if outcome == z3.unsat:
            return None
        if outcome == z3.unknown:
            return "the solver reached its limit of effort"
        if any(signal.remembers for signal in self._formula.signals) or self._formula.memories:
            return "the targets can differ for some values of the indicators or states of a band's memory"
        return "the targets can differ for some values of the indicators"

    def scenarios(self) -> Iterator[Scenario]:
        """Ever different ways to differ, the easiest to bring about first."""
        if self._new_warmup > self._old_warmup:
            yield Scenario(self._old_warmup, {})
        # What a shared solver picks depends on what it was asked before; a fresh one always picks the same.
        context = z3.Context()
        solver = self._solver(["differ", *self._shared_memories], context)
        age = z3.Int("age", context)
        while solver.check(age >= self._old_warmup) == z3.sat or solver.check() == z3.sat:
            model = solver.model()
            truths = {one.name(): z3.is_true(model[one]) for one in model.decls()}
            bars = model.eval(age, model_completion=True).as_long()
            atoms = [atom for comparison in self._decisive(truths, bars) for atom in atoms_of(comparison)]
            results = {atom: truths.get(self._formula.atoms[atom], False) for atom in atoms}
            yield Scenario(bars if bars < self._old_warmup else max(self._old_warmup, self._new_warmup) + 30, results)
            others = [z3.Bool(self._formula.atoms[atom], context) != result for atom, result in results.items()]
            solver.add(z3.Or(*others, z3.BoolVal(False, context)))

    @cached_property
    def _formula(self) -> Formula:
        return Formula(self._strategy, self._spec, self._tolerance)

    @cached_property
    def _shared_memories(self) -> list[str]:
        """Equations between bands whose memories always move together.

        By induction over dates: if such bands had the same memory until today, they give the same result
        today; if the port then visits each of them whatever the values, they have the same memory tomorrow.
        """
        formula = self._formula
        links = {
            f"(= {result} {formula.signals[comparison]})": visits
            for comparison, result, visits in formula.memories.values()
            if comparison in formula.signals and self._start_together(comparison)
        }
        while skipped := [link for link, visits in links.items() if self._can_skip(visits, list(links))]:
            links = {link: visits for link, visits in links.items() if link not in skipped}
        return list(links)

    def _start_together(self, band: Comparison) -> bool:
        features = band.features
        waits_for_the_range = len(features) == 1 or (len(features) == 2 and self._starts_with_prices)
        is_daily = self._strategy.frequency == self._spec.frequency == "Daily"
        return is_daily and waits_for_the_range and warmup_of(features) == self._new_warmup

    def _can_skip(self, visits: list[str], links: list[str]) -> bool:
        return bool(self._solver([f"(not (or false {' '.join(visits)}))", *links]).check() != z3.unsat)

    def _solver(self, claims: list[str], context: z3.Context | None = None) -> z3.Solver:
        solver = z3.SimpleSolver(context or _context())
        solver.set("rlimit", _EFFORT)
        solver.from_string(f"{self._formula.text}\n(assert (and (>= age {self._new_warmup}) {' '.join(claims)}))")
        return solver

    def _decisive(self, truths: dict[str, bool], age: int) -> Iterator[Comparison]:
        """The comparisons on the two sides' paths."""
        for rule in self._strategy.rules:
            if warmup_of(feature for signal in rule.signals for feature in signal.features) > age:
                continue
            false = [signal for signal in rule.signals if not truths.get(self._formula.signals[signal])]
            yield from false[:1] or rule.signals
            if not false:
                break
        node: Node = self._spec.root
        while isinstance(node, Fork):
            yield node.comparison
            node = node.then if truths.get(self._formula.forks[node.place]) else node.otherwise


def _context() -> z3.Context:
    """One for each thread: a context is costly to make, and a cluster's worker may run several threads."""
    if not hasattr(_THREAD, "context"):
        _THREAD.context = z3.Context()
    return _THREAD.context
