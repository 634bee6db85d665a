"""What v0.3 goes on to decide, once some comparisons are known."""

from msgspec import Struct

from parity_pipeline.assets import Allocation
from parity_pipeline.io import limits
from parity_pipeline.livefolio.fix.edit import Holding, NewFork
from parity_pipeline.livefolio.fix.outcomes import Cases, Outcomes
from parity_pipeline.livefolio.v03.schema import Rule, Strategy

FORK_SIZE = 3  # its operator and operands


class TooMuchWorkError(Exception):
    pass


class Effort:
    """Counts steps and not time, so that every machine finds the same edits."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise TooMuchWorkError


class Wanted(Struct, frozen=True):
    size: int  # in values that a person would type
    only: Allocation | None  # where every leaf holds the same
    tree: Holding | NewFork


def leaf_size(allocation: Allocation) -> int:
    return 1 + len(allocation)


class WantedTrees:
    def __init__(self, strategy: Strategy, outcomes: Outcomes, effort: Effort) -> None:
        self._rules, self._outcomes, self._effort = strategy.rules, outcomes, effort
        # A band's memory moves only when it is visited, so a daily port visits every band on every path.
        signals = (signal for rule in strategy.rules for signal in rule.signals)
        self._visited = dict.fromkeys(one for one in signals if one.remembers and strategy.frequency == "Daily")
        self._known: dict[Cases, Wanted] = {}

    def given(self, cases: Cases, depth: int = 0) -> Wanted:
        if cases in self._known:
            return self._known[cases]
        if depth > limits.TREE_DEPTH:
            raise TooMuchWorkError
        rule = self._first_possible_rule(cases)
        untested = (one for one in (*rule.signals, *self._visited) if self._outcomes.is_open(cases, one))
        if (signal := next(untested, None)) is None:
            wanted = Wanted(leaf_size(rule.allocation), rule.allocation, Holding(rule.allocation))
        else:
            if_true, if_false = self._outcomes.split(cases, signal)
            then, otherwise = self.given(if_true, depth + 1), self.given(if_false, depth + 1)
            if then == otherwise and signal not in self._visited:
                wanted = then
            else:
                size, only = FORK_SIZE + then.size + otherwise.size, then.only if then.only == otherwise.only else None
                wanted = Wanted(size, only, NewFork(signal, then.tree, otherwise.tree))
        if wanted.size > FORK_SIZE * limits.TREE_NODES:
            raise TooMuchWorkError
        self._known[cases] = wanted
        return wanted

    def _first_possible_rule(self, cases: Cases) -> Rule:
        for rule in self._rules[:-1]:
            self._effort.spend()
            if all(self._outcomes.can_hold(cases, signal) for signal in rule.signals):
                return rule
        return self._rules[-1]
