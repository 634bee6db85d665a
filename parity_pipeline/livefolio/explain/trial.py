"""Trying an edit to the port's tree before it is offered."""

from collections.abc import Callable, Iterator, Mapping
from random import Random

from parity_pipeline import days
from parity_pipeline.assets import Allocation
from parity_pipeline.days import Days
from parity_pipeline.livefolio.decisions import Branch, Trace, differing_choices
from parity_pipeline.livefolio.explain.counterparts import Counterpart
from parity_pipeline.livefolio.terms import Comparison

_IMAGINED_DATES = 4096


class Trial:
    """Both sides' choices on some dates. `results` gives each fork's, by its place."""

    def __init__(
        self,
        wanted: list[tuple[Allocation, Days]],
        port: Trace,
        results: Mapping[str, Days],
        on: Days,
        tolerance: float,
    ) -> None:
        self._wanted, self._results, self._tolerance = wanted, results, tolerance
        self._leaves = {branch.place: branch.allocation for branch in port.branches}
        self._reached = dict(self._walk("rules", on, None))

    def swap_mends(self, place: str) -> bool:
        below = self._walk(place, self._reached[place], swapped=place)
        return self._mends(place, [(self._leaves[leaf], on) for leaf, on in below if leaf in self._leaves])

    def weights_mend(self, leaf: Branch, allocation: Allocation) -> bool:
        return self._mends(leaf.place, [(allocation, self._reached[leaf.place])])

    def _mends(self, place: str, choices: list[tuple[Allocation, Days]]) -> bool:
        reached = self._reached[place]
        return bool(reached) and not differing_choices(self._wanted, choices, reached, self._tolerance)

    def _walk(self, start: str, on: Days, swapped: str | None) -> Iterator[tuple[str, Days]]:
        pending = [(start, on)]
        while pending:
            place, reached = pending.pop()
            yield place, reached
            if place in self._results:
                true = ~self._results[place] if place == swapped else self._results[place]
                pending += ((f"{place}.then", reached & true), (f"{place}.else", reached & ~true))


def on_history(old: Trace, new: Trace, on: Days, tolerance: float) -> Trial:
    return Trial(old.decisions, new, {step.place: step.true for step in new.steps}, on, tolerance)


def on_every_outcome(
    old: Trace, new: Trace, counterpart: Callable[[Comparison], Counterpart | None], tolerance: float
) -> Trial:
    """Imagined dates on which each signal is a coin toss. Decisions seldom tells a swap from a wrong leaf."""
    random, everywhere = Random(0), days.before(_IMAGINED_DATES)
    tosses: dict[Comparison, Days] = {}

    def toss(comparison: Comparison) -> Days:
        return tosses.setdefault(comparison, random.getrandbits(_IMAGINED_DATES))

    matching = {rule.place: everywhere for rule in old.branches}
    for signal in old.steps:
        matching[signal.place.rpartition(".")[0]] &= toss(signal.comparison)
    wanted, undecided = [], everywhere
    for rule in old.branches:
        wanted.append((rule.allocation, undecided & matching[rule.place]))
        undecided &= ~matching[rule.place]
    results = {}
    for step in new.steps:
        like = counterpart(step.comparison)
        results[step.place] = toss(like.signal.comparison) ^ -like.negated if like else toss(step.comparison)
    return Trial(wanted, new, results, everywhere, tolerance)
