"""Deciding whether a pair can fail on any history, and if so under which comparisons."""

from collections.abc import Hashable, Iterator
from functools import cached_property

from msgspec import Struct

from parity_pipeline.livefolio.proof.atoms import Scenario, atoms_of
from parity_pipeline.livefolio.proof.formula import Formula, any_of
from parity_pipeline.livefolio.proof.solver import Solver
from parity_pipeline.livefolio.proof.warmup import first_state_condition, memories_start_together, warmups
from parity_pipeline.livefolio.terms import Comparison
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.engine import V04Engine
from parity_pipeline.livefolio.v04.schema import Fork, Node, Spec

UNDECIDED = "the solver reached its limit of effort"


class Finding(Struct, frozen=True):
    """With neither field, the pair is proved."""

    why_unproved: str | None = None
    condition: str | None = None


class Equivalence:
    def __init__(self, strategy: Strategy, spec: Spec, tolerance: float) -> None:
        self._strategy, self._spec, self._tolerance = strategy, spec, tolerance
        self._old_warmups, self._new_warmups = warmups(strategy.features), warmups(spec.features)
        # Any symbol may be the last to list, so v0.4 may not wait longer than v0.3 for a single one.
        self._late_symbols = [
            symbol for symbol, warmup in self._new_warmups.items() if warmup > self._old_warmups.get(symbol, -1)
        ]

    def decide(self) -> Finding:
        if reason := self._why_dates_can_differ():
            return Finding(why_unproved=reason)
        links = self._linked_bands
        from_the_start = [link for link, band in links.items() if memories_start_together(band, self._new_warmups)]
        answer = self._solver.ask([self._formula.differ, *from_the_start])
        if answer.status == "impossible":
            return Finding()
        if older := [band for band in links.values() if not memories_start_together(band, self._new_warmups)]:
            answer = self._solver.ask([self._formula.differ, *links])
            if answer.status == "impossible":
                return Finding(condition=first_state_condition(older))
        if answer.status == "undecided":
            return Finding(why_unproved=UNDECIDED)
        return Finding(why_unproved=self._why_targets_can_differ())

    def scenarios(self) -> Iterator[Scenario]:
        """Ever different ways to fail, the easiest to bring about first."""
        for symbol in self._late_symbols[:1]:
            yield Scenario(ages={symbol: self._old_warmups.get(symbol, -1)}, results={})
        formula = self._formula
        claims = [formula.differ, *self._linked_bands, *formula.has_bar.values()]
        for preferred in [list(formula.old_enough.values()), []] if formula.old_enough else [[]]:
            while (answer := self._solver.ask(claims + preferred, repeatable_example=True)).status == "possible":
                true = answer.true | {"true"}
                atoms = [atom for comparison in self._decisive(true) for atom in atoms_of(comparison)]
                results = {atom: formula.atoms[atom] in true for atom in atoms}
                yield Scenario(ages=self._young_ages(true), results=results)
                names = [*(formula.atoms[atom] for atom in results), *formula.old_enough.values()]
                claims.append(any_of(f"(not {name})" if name in true else name for name in names))
            if answer.status == "undecided":
                return

    def _why_dates_can_differ(self) -> str | None:
        strategy = self._strategy
        if strategy.frequency != self._spec.frequency or (strategy.offset and strategy.frequency != "Daily"):
            return "the two sides rebalance on different schedules"
        if not self._late_symbols:
            return None
        symbol = self._late_symbols[0]
        if symbol not in self._old_warmups:
            return f"v0.4 has no target until {symbol} has prices, and no indicator of v0.3 reads {symbol}"
        new, old = self._new_warmups[symbol] + 1, self._old_warmups[symbol] + 1
        return f"v0.4 needs {new} bars of {symbol} for its first target, and v0.3 only {old}"

    def _why_targets_can_differ(self) -> str:
        formula = self._formula
        claims = [formula.differ, *self._linked_bands, *formula.has_bar.values()]
        if formula.has_bar and self._solver.ask(claims).status == "impossible":
            return "on a bond holiday v0.3 reads a rate's signals as false, and v0.4 uses the bar before"
        if any(signal.calendar_fields for signal in formula.signals):
            return "v0.3 reads the calendar, and v0.4 cannot"
        if formula.memories or any(signal.remembers for signal in formula.signals):
            return "the targets can differ for some values of the indicators or states of a band's memory"
        return "the targets can differ for some values of the indicators"

    @cached_property
    def _formula(self) -> Formula:
        return Formula(self._strategy, self._spec, self._tolerance)

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self._formula.text)

    @cached_property
    def _linked_bands(self) -> dict[str, Comparison]:
        """Equations between a band of each side whose memories move together, each with its signal.

        Such bands have the same tests, and both sides apply them on every session. So once they have the same
        result they keep it; and they have it on any date when the value lies outside the band.
        """
        if not self._strategy.frequency == self._spec.frequency == "Daily":
            return {}
        formula = self._formula
        signals: dict[Hashable, list[Comparison]] = {}
        for signal in formula.signals:
            # On a bond holiday, v0.4 tests a rate's band and v0.3 does not.
            if signal.remembers and not any(feature.symbol in formula.has_bar for feature in signal.features):
                signals.setdefault(_tests_of(signal), []).append(signal)
        twins = [name for name, memory in formula.memories.items() if _tests_of(memory.comparison) in signals]
        return {
            f"(= {formula.memories[name].result} {formula.signals[signal]})": signal
            for name in self._visited_on_every_path(twins)
            for signal in signals[_tests_of(formula.memories[name].comparison)]
        }

    def _visited_on_every_path(self, memories: list[str]) -> list[str]:
        visited = self._formula.visited
        while memories:
            answer = self._solver.ask([any_of(f"(not {visited[name]})" for name in memories)])
            if answer.status == "impossible":
                break
            memories = [name for name in memories if visited[name] in answer.true]
        return memories

    def _young_ages(self, true: frozenset[str]) -> dict[str, int]:
        """The age of each symbol that is too young for some signal: one bar short of it."""
        ages: dict[str, int] = {}
        for (symbol, index), name in self._formula.old_enough.items():
            if name not in true:
                ages[symbol] = min(index - 1, ages.get(symbol, index))
        return ages

    def _decisive(self, true: frozenset[str]) -> Iterator[Comparison]:
        """The comparisons on the two sides' paths."""
        for rule in self._strategy.rules:
            if any(self._formula.valued[signal] not in true for signal in rule.signals):
                continue
            false = [signal for signal in rule.signals if self._formula.signals[signal] not in true]
            yield from false[:1] or rule.signals
            if not false:
                break
        node: Node = self._spec.root
        while isinstance(node, Fork):
            yield node.comparison
            node = node.then if self._formula.forks[node.place] in true else node.otherwise


def _tests_of(band: Comparison) -> Hashable:
    """Around a threshold, a relative and an absolute band may have the very same edges."""
    if band.band and isinstance(band.right, float):
        return band.left, band.op, band.right, V04Engine.edges(band.band, band.right)
    return band
