"""Testing whether a difference matters: one side is run again with the other's values in place of its own."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from parity_pipeline.diagnose.measures.matching import Matching
from parity_pipeline.diagnose.measures.observing import observe
from parity_pipeline.diagnose.measures.pairing import Pairing, pairings, with_siblings
from parity_pipeline.diagnose.measures.view import View

MOST = 0.9  # of the mismatched dates, for a correction to explain them
_HALF = 0.5
_SOME = 0.1
_MOST_GUESSES = 8
_MANY_SYMBOLS = 100  # from which each run is dear, and half as many guesses are tried
_GUESSES_TRIED_BOTH_WAYS = 2
_MOST_SECONDS = 30  # after which a slow function is given no further guess

Guess = tuple[Pairing, ...]


@dataclass(frozen=True)
class Effect:
    removed: float  # the share of the mismatched dates that no longer differ, less any new ones
    changes_targets: bool


@dataclass(frozen=True, eq=False)
class Outcome:
    culprits: Guess = ()  # the first is the one to tell
    removed: float = 0.0
    is_doubtful: bool = False  # measures differ and seem to matter, but too little to be blamed
    cleared: Guess = ()  # those whose substitution only added mismatches


class Search:
    def __init__(self, matching: Matching) -> None:
        self._matching = matching
        self._effects: dict[tuple[Guess, View], Effect | None] = {}
        self._differ_nearly_everywhere = matching.differs.sum() >= MOST * matching.counts.sum()

    def run(self) -> Outcome:
        ranked = pairings(self._matching)
        partial, is_doubtful = Outcome(), False
        deadline = time.monotonic() + _MOST_SECONDS
        most = _MOST_GUESSES if self._matching.old.prices.shape[1] < _MANY_SYMBOLS else _MOST_GUESSES // 2
        for count, guess in enumerate(_guesses(ranked)[:most]):
            if count and time.monotonic() > deadline:
                is_doubtful = True
                break
            receiver, other = self._receivers(guess)
            removed = self._removed(guess, receiver)
            if removed < MOST and (count < _GUESSES_TRIED_BOTH_WAYS or removed >= _SOME):
                removed = max(removed, self._removed(guess, other))
            if removed < _SOME:
                continue
            are_unmatched = all(each.are_both_unmatched for each in guess)
            is_known = are_unmatched and all(each.is_same_kind and not each.differs_only_in_units for each in guess)
            # A true culprit works both ways. Values in other units may, one way, merely switch a threshold off.
            effects = [] if is_known else [self._effect(guess, view) for view in (receiver, other)]
            least = min((effect.removed for effect in effects if effect), default=removed)
            if removed >= MOST and (is_known or least >= _HALF):
                return Outcome(self._earliest(guess, ranked), removed)
            is_prominent = is_known or all(each.old.is_prominent and each.new.is_prominent for each in guess)
            # Where nearly all dates differ, values that have nothing to do with it mend half of them by chance.
            is_related = is_known or all(each.is_alike for each in guess) or not self._differ_nearly_everywhere
            is_units = any(each.differs_only_in_units for each in guess)
            if are_unmatched and is_prominent and is_related and least >= _SOME and not is_units:
                is_doubtful = True
                # An unknown measure that explains only part may be made from the decisions, as a portfolio's risk is.
                # And a bar's shift that explains only part may be no more than how a loop's turns were dated.
                is_shift = any(each.differs_only_in_shift for each in guess)
                if is_known and not is_shift and removed >= partial.removed + _SOME:
                    partial = Outcome(self._mattering_first(guess), removed)
        if partial.culprits:
            return partial
        worse = (guess for (guess, _), effect in self._effects.items() if effect and effect.removed < 0)
        return Outcome(is_doubtful=is_doubtful, cleared=tuple(guess[0] for guess in worse if len(guess) == 1))

    def _receivers(self, guess: Guess) -> list[View]:
        """First the side whose variable has no equal, since the other's may be a step towards something else."""

        def cost(view: View) -> tuple[bool, bool, int]:
            is_matched = not self._matching.is_unmatched(guess[0].on(view))
            loops = sum("/run " in slot.track for slot in view.observation.slots) if view.observation else 0
            return view.observation is None, is_matched, loops

        return sorted(self._matching.views, key=cost)

    def _earliest(self, guess: Guess, ranked: list[Pairing]) -> Guess:
        """A drawdown may differ only because the high that it is taken from does."""
        for each in ranked if len(guess) == 1 else ():
            is_earlier = each.old.order < guess[0].old.order and each.new.order < guess[0].new.order
            if is_earlier and each.is_same_kind and each.are_both_unmatched and each.old.is_named and each.new.is_named:
                return (each,) if self._removed((each,), self._receivers((each,))[0]) >= MOST else guess
        return self._mattering_first(guess)

    def _mattering_first(self, guess: Guess) -> Guess:
        if len(guess) == 1:
            return guess
        for pairing in sorted(guess, key=lambda each: (not each.is_same_kind, not each.old.is_named, each.old.order)):
            effect = self._effect((pairing,), self._receivers((pairing,))[0])
            if effect and effect.changes_targets:
                return (pairing, *(each for each in guess if each is not pairing))
        return guess

    def _removed(self, guess: Guess, receiver: View) -> float:
        effect = self._effect(guess, receiver)
        return effect.removed if effect else 0.0

    def _effect(self, guess: Guess, receiver: View) -> Effect | None:
        if (guess, receiver) not in self._effects:
            self._effects[guess, receiver] = self._substitute(guess, receiver)
        return self._effects[guess, receiver]

    def _substitute(self, guess: Guess, receiver: View) -> Effect | None:
        matching, donor = self._matching, self._matching.other(receiver)
        replacements = []
        for pairing in guess:
            for old, new in with_siblings(matching, pairing):
                own, given = (old, new) if receiver is matching.old else (new, old)
                is_table = "/run " not in own.main.track  # a NaN would stay for ever in a loop's running average
                values = given.values
                ours, theirs = (view.formula(pairing.on(view)) for view in (receiver, donor))
                if ours and theirs:
                    symbol = own.symbol if own.symbol and own is not pairing.on(receiver) else ours.symbol
                    values = theirs.in_units_of(ours, values, receiver.closes(symbol))
                replacements += own.replaced_by(values, blanks=given.is_missing if is_table else None)
        seen = observe(receiver.program, receiver.prices, receiver.rows, replacements=replacements, is_recording=False)
        if seen is None:
            return None
        left = np.count_nonzero(matching.mismatches(seen.targets, donor))
        changes_targets = bool(matching.mismatches(seen.targets, receiver).any())
        return Effect(1 - left / np.count_nonzero(matching.differs), changes_targets)


def _guesses(ranked: list[Pairing]) -> list[Guess]:
    """Each pairing alone and, early on, several together: both averages of a crossover may be wrong."""
    unmatched = [each for each in ranked if each.are_both_unmatched]
    known = [each for each in unmatched if each.is_same_kind]
    compared = [each for each in unmatched if each.old.is_compared and each.new.is_compared]
    named = [each for each in unmatched if each.old.is_named and each.new.is_named]
    alike = [each for each in unmatched if each.is_alike]
    alone = [(each,) for each in ranked]
    together = [guess for group in (known, compared, named, alike) if len(guess := tuple(_disjoint(group))) > 1]
    tested = [(each,) for each in compared[:1]]  # it must not be crowded out by the steps of a long formula
    return list(dict.fromkeys([*alone[:1], *together[:1], *alone[1:3], *tested, *together[1:], *alone[3:]]))


def _disjoint(ranked: list[Pairing]) -> Iterator[Pairing]:
    taken: set[object] = set()
    for pairing in ranked:
        if taken.isdisjoint((pairing.old, pairing.new)):
            taken |= {pairing.old, pairing.new}
            yield pairing


def outcome_of(matching: Matching) -> Outcome:
    return matching.old.inquiry.once("substitution", Search(matching).run)
